#include "collectives/scheduler.hpp"

namespace trainyard {
namespace {

class ReadyAndGo final : public Scheduler {
 public:
  void layer_available(const ScheduledJob& job, const AvailableLayer& layer) override {
    ready_.emplace_back(&job, layer.request);
  }

  void job_left(const ScheduledJob& job) override {
    std::erase_if(ready_, [&](const auto& entry) { return entry.first == &job; });
  }

  void decide(SchedulerControls& controls) override {
    for (const auto& [job, request] : ready_) controls.start_chunk(*job, job->layer_of(request), UINT64_MAX);
    ready_.clear();
  }

 private:
  std::vector<std::pair<const ScheduledJob*, uint64_t>> ready_;
};

}  // namespace

SchedulerEntry ready_and_go_scheduler() {
  return {.name = "ready_and_go",
          .help = "Sends each layer whole once it is ready on all of the job's workers.",
          .make = [](const SchedulerSettings&) { return std::make_unique<ReadyAndGo>(); },
          .couples_all_jobs = false,
          .keeps_history = false};
}

}  // namespace trainyard
