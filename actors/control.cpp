#include "actors/control.hpp"

#include "actors/spawn.hpp"
#include "lifecycle/stalemate.hpp"

namespace trainyard {

Control::Control(ActorRuntime& runtime, const Scenario& scenario, const RunOptions& options,
                 Supervision supervision, std::optional<Shards> shards, WallLog wall_log)
    : scenario_(scenario),
      options_(options),
      shards_(std::move(shards)),
      office_(runtime, 0, shards_ ? 0 : scenario.settings.cluster.workers(), std::move(wall_log)) {
  std::vector<Observer*> chunk_observers;
  for (Observer* observer : options.observers) {
    if (observer->interests().chunks) chunk_observers.push_back(observer);
    if (observer->interests().work_spans) supervision.wants_spans = true;
  }
  std::unique_ptr<Scheduler> policy = make_scheduler(scenario.scheduler(), scenario.settings.collective);
  supervision.wants_computing = policy && policy->uses_idle_time();
  supervision.observers = options.observers;

  coordinator_ = &spawn_scheduler(office_, scenario, std::move(policy),
                                  shards_ ? &shards_->partition : nullptr, std::move(chunk_observers));
  supervisor_ = &spawn_dispatcher(office_, scenario, std::move(supervision));
  if (shards_) {
    office_.use_mailbags(shards_->exchange.commands());
    next_window_ = shards_->partition.window_of(office_.next_time());
  } else {
    fabric_ = make_control_fabric(scenario.settings, *scenario.topology);
    spawn_control_fabric(office_, *fabric_);
  }
}

void Control::collect(Turn ended) {
  for (Mailbag& reports : shards_->exchange.reports(ended.side)) {
    if (reports.letters.empty()) continue;
    office_.close_until(shards_->partition.start_of(ended.window + 1));
    office_.take_in(reports);
    next_window_ = shards_->partition.window_of(office_.next_time());
  }
}

uint64_t Control::run(Window window) {
  const uint64_t events = run_until(shards_->partition.start_of(window + 1));
  next_window_ = shards_->partition.window_of(office_.next_time());
  return events;
}

uint64_t Control::run_until(Time end) {
  constexpr uint64_t between_ticks = 1024;
  WallLog& log = office_.wall_log();
  uint64_t events = 0;
  while (true) {
    const double began = log.on() ? log.now() : 0;
    const uint64_t delivered = office_.deliver_until(end, between_ticks);
    if (log.on()) log.add(began, ActorKind::control, 0, 0, WallSpan::Activity::window);
    events += delivered;
    if (delivered < between_ticks) return events;
    tick();
  }
}

void Control::tick() {
  if (options_.stop != nullptr && options_.stop->load(std::memory_order_relaxed)) throw Interrupted();
  if (!options_.on_progress || office_.wall_log().now() < last_progress_ + 0.1) return;
  last_progress_ = office_.wall_log().now();
  options_.on_progress({office_.now(), supervisor_->share_done(), supervisor_->jobs_finished()});
}

Outcome Control::finish() {
  if (!supervisor_->all_finished()) {
    std::vector<std::string> waits;
    for (const JobId job : supervisor_->training_jobs())
      for (const std::string& wait : coordinator_->describe_waits(job))
        waits.push_back(describe_job(scenario_, job) + ": " + wait);
    for (std::string& wait : supervisor_->describe_queue()) waits.push_back(std::move(wait));
    throw stalemate(office_.now(), waits);
  }
  if (!office_.wall_log().spans().empty())
    for (Observer* observer : options_.observers) observer->wall_spans(office_.wall_log().spans());
  Outcome outcome{.jobs = supervisor_->take_records(), .peak_waiting_jobs = supervisor_->peak_waiting_jobs()};
  outcome.engine.messages = office_.delivered();
  return outcome;
}

}  // namespace trainyard
