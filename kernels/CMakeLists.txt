find_package(xsimd REQUIRED)

# Random numbers are cuRAND's Philox on every device, so even a CPU build reads these headers.
set(cuda_prefixes ${CMAKE_PREFIX_PATH} $ENV{CMAKE_PREFIX_PATH} $ENV{CONDA_PREFIX} ${CUDAToolkit_ROOT} $ENV{CUDA_HOME})
set(cuda_suffixes targets/x86_64-linux/include targets/sbsa-linux/include include)
find_path(CALIBRANT_CURAND_INCLUDE curand_philox4x32_x.h
  HINTS ${cuda_prefixes} PATHS /usr/local/cuda PATH_SUFFIXES ${cuda_suffixes} REQUIRED)
find_path(CALIBRANT_CCCL_INCLUDE nv/target
  HINTS ${CALIBRANT_CURAND_INCLUDE} ${CALIBRANT_CURAND_INCLUDE}/cccl REQUIRED)

# For code that includes the per-chain headers.
add_library(calibrant_kernel_headers INTERFACE)
target_include_directories(calibrant_kernel_headers INTERFACE ${PROJECT_SOURCE_DIR})
target_include_directories(calibrant_kernel_headers SYSTEM INTERFACE
  ${CALIBRANT_CURAND_INCLUDE} ${CALIBRANT_CCCL_INCLUDE})
target_link_libraries(calibrant_kernel_headers INTERFACE xsimd Threads::Threads)
target_compile_options(calibrant_kernel_headers INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-fno-math-errno;-fno-trapping-math;-ffp-contract=fast>")

# The portable worker comes first, so that the linker takes its copy of any library function they share.
add_library(calibrant_kernels STATIC
  cpu/driver.cpp
  cpu/instruction_sets.cpp
  cpu/worker.cpp
  cuda/emulation.cpp
  device_choice.cpp
  engine.cpp
  families/catalogue.cpp
  priors/catalogue.cpp
  reduce/draws.cpp)
target_include_directories(calibrant_kernels PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(calibrant_kernels PRIVATE calibrant_kernel_headers)
target_compile_definitions(calibrant_kernels PRIVATE CALIBRANT_WORKER=work_portable)
set_source_files_properties(cuda/emulation.cpp PROPERTIES COMPILE_OPTIONS -O1)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(flags_avx2 -march=x86-64-v3)
  set(flags_avx512 -march=x86-64-v4 -mprefer-vector-width=512)
  foreach(width IN LISTS CALIBRANT_SIMD)
    add_library(calibrant_${width} OBJECT cpu/worker.cpp)
    target_link_libraries(calibrant_${width} PRIVATE calibrant_kernel_headers)
    target_compile_options(calibrant_${width} PRIVATE ${flags_${width}} -fno-exceptions)
    target_compile_definitions(calibrant_${width} PRIVATE CALIBRANT_ISA=${width} CALIBRANT_WORKER=work_${width})
    target_sources(calibrant_kernels PRIVATE $<TARGET_OBJECTS:calibrant_${width}>)
    target_compile_definitions(calibrant_kernels PRIVATE CALIBRANT_HAS_${width})
  endforeach()
endif()

# A target in every build, so that the linters know how to read it.
add_library(calibrant_without_cuda OBJECT EXCLUDE_FROM_ALL cuda/absent.cpp)
target_link_libraries(calibrant_without_cuda PRIVATE calibrant_kernel_headers)

if(CMAKE_CUDA_COMPILER AND NOT CALIBRANT_CUDA STREQUAL "OFF")
  target_sources(calibrant_kernels PRIVATE cuda/driver.cu)
  set_source_files_properties(cuda/driver.cu PROPERTIES
    COMPILE_DEFINITIONS CALIBRANT_ISA=gpu
    COMPILE_OPTIONS "--expt-relaxed-constexpr;--threads=0;-maxrregcount=128")
  # Otherwise every kernel gets its own copy of the sampler and the model, and compiles 20 times as slowly.
  set_target_properties(calibrant_kernels PROPERTIES
    CUDA_SEPARABLE_COMPILATION ON CUDA_RESOLVE_DEVICE_SYMBOLS ON)
else()
  target_sources(calibrant_kernels PRIVATE $<TARGET_OBJECTS:calibrant_without_cuda>)
endif()
