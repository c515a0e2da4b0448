#include "collectives/scheduler.hpp"

namespace trainyard {
namespace {

class ByteScheduler final : public Scheduler {
 public:
  explicit ByteScheduler(SchedulerSettings settings) : settings_(std::move(settings)) {}

  void decide(SchedulerControls& controls) override {
    for (const ScheduledJob* job : controls.changed()) fill_credit(controls, *job, settings_);
  }

 private:
  SchedulerSettings settings_;
};

}  // namespace

SchedulerEntry bytescheduler_scheduler() {
  return {.name = "bytescheduler",
          .help = "Each job sends chunks of its lowest available layer. Reads chunk_elements and credit.",
          .make = [](const SchedulerSettings& settings) { return std::make_unique<ByteScheduler>(settings); },
          .uses_chunks = true,
          .couples_all_jobs = false,
          .keeps_history = false};
}

}  // namespace trainyard
