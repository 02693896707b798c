// The real card: teams are aligned parts of a warp.
#include <cuda_runtime.h>
#include <thrust/device_ptr.h>
#include <thrust/fill.h>

#include <memory>
#include <vector>

#include "kernels/cuda/driver.hpp"
#include "kernels/cuda/launches.hpp"

namespace calibrant::kernels {
namespace {

constexpr int kWarp = 32;
constexpr int kBlockThreads = 64;
constexpr int kBlocksPerProcessor = 8;  // leaves each thread the 128 registers that the build allows

void check(cudaError_t status, const char* operation) {
  if (status != cudaSuccess) {
    throw std::runtime_error(std::string("CUDA failed to ") + operation + ": " + cudaGetErrorString(status));
  }
}

// Its members are host functions too only so that the templates which take a team compile for both sides.
class WarpTeam {
 public:
  template <class Real>
  using Strip = ElementStrip<Real>;
  using Solo = SerialTeam;

  // `size` is a power of two, up to a warp.
  __device__ WarpTeam(int thread, int size)
      : rank_(thread % size), size_(size), mask_((~0U >> (kWarp - size)) << (thread % kWarp - rank_)) {}

  CALIBRANT_INLINE int rank() const { return rank_; }
  CALIBRANT_INLINE int size() const { return size_; }

  CALIBRANT_INLINE void sync() const {
#ifdef __CUDA_ARCH__
    __syncwarp(mask_);
#endif
  }

  // Partners add the same two numbers at every stage, so all members end with the same bits.
  template <class Real>
  CALIBRANT_INLINE Real total(Real part) const {
#ifdef __CUDA_ARCH__
    for (int distance = size_ / 2; distance > 0; distance /= 2)
      part += __shfl_xor_sync(mask_, part, distance);
#endif
    sync();
    return part;
  }

  CALIBRANT_INLINE std::int64_t take_number(unsigned long long* counter) const {
    unsigned long long number = 0;
#ifdef __CUDA_ARCH__
    if (rank_ == 0) number = atomicAdd(counter, 1ULL);
    number = __shfl_sync(mask_, number, 0, size_);
#endif
    return static_cast<std::int64_t>(number);
  }

 private:
  int rank_;
  int size_;
  unsigned mask_;
};

template <class Program>
__global__ void __launch_bounds__(kBlockThreads, kBlocksPerProcessor)
    run_slots(const Program* program, int slots, int team_size, LaunchLimits limits) {
  const int thread = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (thread / team_size < slots) run_slot(WarpTeam(thread, team_size), program, thread / team_size, limits);
}

__global__ void do_nothing() {}

class CudaCard {
 public:
  using Team = WarpTeam;

  // A member for each coordinate, up to a warp.
  static int team_size(ModelShape shape) {
    constexpr int kManyRows = 200;
    int size = 1;
    while (size < kWarp && (size < shape.dimension || (shape.walks_rows && shape.rows > kManyRows)))
      size *= 2;
    return size;
  }

  static int resident_teams(int team_size) {
    int processors = 0;
    check(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0),
          "count the multiprocessors");
    return processors * kBlocksPerProcessor * kBlockThreads / team_size;
  }

  static std::size_t free_bytes() {
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total), "measure the free memory");
    return free;
  }

  void* allocate(std::size_t bytes) {
    const std::size_t count = (bytes + sizeof(std::uint64_t) - 1) / sizeof(std::uint64_t);
    std::uint64_t* words = nullptr;
    check(cudaMalloc(&words, count * sizeof(std::uint64_t)), "allocate memory");
    buffers_.emplace_back(words);
    thrust::fill_n(thrust::device_pointer_cast(words), count, 0);  // throws if it fails
    return words;
  }

  static void upload(void* to, const void* from, std::size_t bytes) {
    check(cudaMemcpy(to, from, bytes, cudaMemcpyHostToDevice), "copy to the GPU");
  }

  static void download(void* to, const void* from, std::size_t bytes) {
    check(cudaMemcpy(to, from, bytes, cudaMemcpyDeviceToHost), "copy from the GPU");
  }

  template <class Program>
  static void launch(const Program* program, int slots, int team_size, LaunchLimits limits) {
    const int blocks = (slots * team_size + kBlockThreads - 1) / kBlockThreads;
    run_slots<<<blocks, kBlockThreads>>>(program, slots, team_size, limits);
    check(cudaGetLastError(), "launch a kernel");
    check(cudaDeviceSynchronize(), "run a kernel");
  }

 private:
  // After a kernel has faulted every call fails, and that first error is the one to report.
  struct Free {
    void operator()(void* memory) const { static_cast<void>(cudaFree(memory)); }
  };

  std::vector<std::unique_ptr<void, Free>> buffers_;
};

}  // namespace

std::string cuda_device_name() {
  const auto require = [](cudaError_t status, const char* cause) {
    if (status == cudaSuccess) return;
    throw DeviceUnavailable(std::string(cause) + " (" + cudaGetErrorString(status) + "); use --device cpu");
  };
  int count = 0;
  require(cudaGetDeviceCount(&count), "no NVIDIA GPU with a driver for CUDA 13 was found");
  cudaDeviceProp properties{};
  require(cudaGetDeviceProperties(&properties, 0), "the GPU does not answer");
  cudaFuncAttributes attributes{};
  require(cudaFuncGetAttributes(&attributes, do_nothing), "this build cannot run on the GPU");
  return properties.name;
}

void run_on_cuda(const Batch& batch, std::size_t memory_limit, const RecordSink& sink) {
  CudaCard card;
  run_on_card(card, batch, memory_limit, sink);
}

}  // namespace calibrant::kernels
