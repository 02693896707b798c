#include "kernels/cpu/driver.hpp"

#ifdef __linux__
#include <sched.h>
#endif

#include <algorithm>
#include <exception>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include "kernels/core/block.hpp"
#include "kernels/cpu/instruction_sets.hpp"

namespace calibrant::kernels {
namespace {

// Hands out the items in order, and holds a finished record only until those before it are in.
class ItemQueue {
 public:
  ItemQueue(const Batch& batch, const RecordSink& sink)
      : sink_(sink), record_bytes_(batch.record_bytes()), items_(batch.items) {}

  WorkItem take() {
    const std::scoped_lock lock(mutex_);
    if (error_ || next_ == items_) return {};
    const auto entry = open_.emplace_hint(open_.end(), next_++, Record{Block(record_bytes_), false});
    return {entry->first, entry->second.bytes.data()};
  }

  void complete(std::int64_t index) {
    const std::scoped_lock lock(mutex_);
    open_.at(index).complete = true;
    try {
      for (; !error_ && !open_.empty() && open_.begin()->second.complete; open_.erase(open_.begin())) {
        sink_(open_.begin()->first, open_.begin()->second.bytes.data());
      }
    } catch (...) {
      error_ = std::current_exception();
    }
  }

  // Stops the run. The other threads finish the items that they hold.
  void fail(std::exception_ptr error) {
    const std::scoped_lock lock(mutex_);
    if (!error_) error_ = std::move(error);
  }

  void rethrow_failure() const {
    if (error_) std::rethrow_exception(error_);
  }

 private:
  struct Record {
    Block bytes;
    bool complete;
  };

  const RecordSink& sink_;
  std::size_t record_bytes_;
  std::int64_t items_;
  std::mutex mutex_;
  std::int64_t next_ = 0;
  std::map<std::int64_t, Record> open_;
  std::exception_ptr error_;
};

class ThreadSource final : public WorkSource {
 public:
  explicit ThreadSource(ItemQueue& queue) : queue_(queue) {}

  std::byte* allocate(std::size_t bytes) override { return blocks_.emplace_back(bytes).data(); }
  WorkItem take() override { return queue_.take(); }
  void complete(std::int64_t index) override { queue_.complete(index); }

 private:
  ItemQueue& queue_;
  std::vector<Block> blocks_;
};

// The layout changes the rounding, so it must not depend on the threads or on the number of replications.
bool rows_across_lanes(const Batch& batch, Layout layout) {
  const ModelShape shape = shape_of(batch.model);
  if (shape.ragged) return true;
  if (layout != Layout::automatic) return layout == Layout::rows_across_lanes;
  // With a chain in every lane.
  constexpr int kMostRowsInCache = 6000;
  constexpr int kMostResponsesInCache = 40;
  constexpr int kResponsesThatFillLanes = 12;
  if (std::holds_alternative<SamplingJob>(batch.job)) {
    return shape.walks_rows || shape.responses >= kResponsesThatFillLanes;
  }
  return (shape.walks_rows && shape.rows > kMostRowsInCache) || shape.responses > kMostResponsesInCache;
}

}  // namespace

int thread_count(const Execution& execution) {
  if (execution.threads > 0) return execution.threads;
#ifdef __linux__
  // A cluster job is often allowed only some of the machine's cores.
  if (cpu_set_t allowed; sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

void run_workers(Worker worker, const Batch& batch, bool rows_across_lanes, int threads,
                 const RecordSink& sink) {
  constexpr std::int64_t kMoreThanAnyWidth = 64;
  const LanePlan plan{rows_across_lanes, static_cast<int>(std::clamp<std::int64_t>(
                                             (batch.items + threads - 1) / threads, 1, kMoreThanAnyWidth))};
  ItemQueue queue(batch, sink);
  const auto work = [&] {
    try {
      ThreadSource source(queue);
      worker(batch, plan, source);
    } catch (...) {
      queue.fail(std::current_exception());
    }
  };
  {
    std::vector<std::jthread> others;
    for (int thread = 1; thread < threads; ++thread) others.emplace_back(work);
    work();
  }
  queue.rethrow_failure();
}

std::string run_on_cpu(const Batch& batch, const Execution& execution, const RecordSink& sink) {
  const InstructionSet chosen = instruction_set(execution.simd);
  const int threads = static_cast<int>(std::clamp<std::int64_t>(batch.items, 1, thread_count(execution)));
  run_workers(chosen.worker, batch, rows_across_lanes(batch, execution.layout), threads, sink);
  return std::string(chosen.name) + ", " + std::to_string(threads) + (threads == 1 ? " thread" : " threads");
}

}  // namespace calibrant::kernels
