find_package(Eigen3 REQUIRED NO_MODULE)

add_library(kernel_test_support STATIC support/calibration.cpp support/models.cpp support/regression_models.cpp
  support/sem_models.cpp)
target_compile_options(kernel_test_support PUBLIC -O1)
target_link_libraries(kernel_test_support PUBLIC calibrant calibrant_kernel_headers GTest::gmock GTest::gtest_main)

foreach(folder devices parts races)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*_test.cpp)
  add_executable(test_kernels_${folder} ${sources})
  target_link_libraries(test_kernels_${folder} PRIVATE kernel_test_support)
endforeach()

# The emulated GPU's threads spin as they wait for each other, and crawl if another test takes the cores.
gtest_discover_tests(test_kernels_parts DISCOVERY_MODE PRE_TEST)
gtest_discover_tests(test_kernels_devices DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES TEST_FILTER -*emulation)
gtest_discover_tests(test_kernels_races DISCOVERY_MODE PRE_TEST PROPERTIES RUN_SERIAL ON)
add_test(NAME Devices.CudaEmulation COMMAND test_kernels_devices --gtest_filter=*emulation)
set_tests_properties(Devices.CudaEmulation PROPERTIES RUN_SERIAL ON)
target_link_libraries(test_kernels_parts PRIVATE Eigen3::Eigen)

# The families need none of the engine.
file(GLOB sources CONFIGURE_DEPENDS families/*_test.cpp)
add_executable(test_kernels_families ${sources} ${PROJECT_SOURCE_DIR}/kernels/families/catalogue.cpp)
target_compile_options(test_kernels_families PRIVATE -O1)
target_compile_definitions(test_kernels_families PRIVATE
  CALIBRANT_FAMILY_VALUES="${CMAKE_CURRENT_SOURCE_DIR}/families/values.txt")
target_link_libraries(test_kernels_families PRIVATE calibrant_kernel_headers GTest::gtest_main)
gtest_discover_tests(test_kernels_families DISCOVERY_MODE PRE_TEST)

# Its own instrumented copies of the threaded code take the place of the library's.
target_sources(test_kernels_races PRIVATE
  ${PROJECT_SOURCE_DIR}/kernels/cpu/driver.cpp ${PROJECT_SOURCE_DIR}/kernels/cuda/emulation.cpp)
target_compile_definitions(test_kernels_races PRIVATE CALIBRANT_ISA=sanitized)
target_compile_options(test_kernels_races PRIVATE -fsanitize=thread -g1)
target_link_options(test_kernels_races PRIVATE -fsanitize=thread)

foreach(width IN LISTS CALIBRANT_SIMD)
  if(TARGET calibrant_${width})
    add_test(NAME InstructionSets.${width} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/instruction_sets_test.sh
      ${CMAKE_NM} ${width} $<TARGET_OBJECTS:calibrant_${width}>)
  endif()
endforeach()
