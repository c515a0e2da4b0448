#include <algorithm>

#include "collectives/scheduler.hpp"
#include "core/sorted.hpp"

namespace trainyard {
namespace {

class FifoExclusive final : public Scheduler {
 public:
  void layer_available(const ScheduledJob& job, const AvailableLayer& layer) override {
    queue_.emplace_back(&job, layer.request);
  }

  void job_left(const ScheduledJob& job) override {
    std::erase_if(queue_, [&](const auto& entry) { return entry.first == &job; });
    std::erase(sending_, &job);
  }

  void decide(SchedulerControls& controls) override {
    std::erase_if(sending_, [](const ScheduledJob* job) { return job->in_flight.empty(); });
    for (; !queue_.empty() && has_free_switches(*queue_.front().first); queue_.pop_front()) {
      const auto [job, request] = queue_.front();
      controls.start_chunk(*job, job->layer_of(request), UINT64_MAX);
      sending_.push_back(job);
    }
  }

 private:
  bool has_free_switches(const ScheduledJob& job) const {
    return std::none_of(sending_.begin(), sending_.end(),
                        [&](const ScheduledJob* other) { return overlap(job.switches, other->switches); });
  }

  std::deque<std::pair<const ScheduledJob*, uint64_t>> queue_;
  std::vector<const ScheduledJob*> sending_;
};

}  // namespace

SchedulerEntry fifo_exclusive_scheduler() {
  return {
      .name = "fifo_exclusive",
      .help =
          "One queue of whole layers for the cluster; the first starts once its job's switches are unused.",
      .make = [](const SchedulerSettings&) { return std::make_unique<FifoExclusive>(); }};
}

}  // namespace trainyard
