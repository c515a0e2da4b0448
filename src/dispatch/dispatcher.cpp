#include "dispatch/dispatcher.hpp"

#include "dispatch/policy.hpp"

namespace trainyard {

struct Dispatcher::State {
  State(const Scenario& scenario, RemainingWork remaining)
      : yard(scenario, std::move(remaining)),
        policy(lookup(policies(), scenario.settings.dispatch.policy).make(yard)),
        gpus(scenario.settings.cluster.gpus()),
        preemptive(is_preemptive(scenario.settings)) {}

  /// A job begins to wait, or with -1 ends it.
  void count_waiting(JobId job, int64_t change) {
    if (!preemptive) return;
    waiting_gpus += change * yard.job(job).gpus;
    if (!yard.takes_any_gpus(job)) waiting_for_certain_gpus += change;
  }

  Yard yard;
  std::unique_ptr<Policy> policy;
  uint64_t gpus;
  bool preemptive;
  size_t unfinished_jobs = 0;
  int64_t waiting_gpus = 0;
  int64_t waiting_for_certain_gpus = 0;
};

Dispatcher::Dispatcher(const Scenario& scenario, RemainingWork remaining)
    : state_(std::make_unique<State>(scenario, std::move(remaining))) {}

Dispatcher::~Dispatcher() = default;

void Dispatcher::submit(JobId job, Time now) {
  state_->yard.advance_to(now);
  state_->policy->submit(job);
  ++state_->unfinished_jobs;
  state_->count_waiting(job, 1);
}

void Dispatcher::finish(JobId job, Time now) {
  state_->yard.advance_to(now);
  state_->yard.finish(job);
  state_->policy->finish(job);
  --state_->unfinished_jobs;
}

Decision Dispatcher::decide(Time now) {
  state_->yard.advance_to(now);
  state_->policy->decide();
  Decision decision = state_->yard.end_decision();
  state_->policy->decided(decision);
  for (const JobId job : decision.preempted) state_->count_waiting(job, 1);
  for (const Decision::Start& start : decision.started) state_->count_waiting(start.job, -1);
  return decision;
}

bool Dispatcher::may_preempt() const {
  return state_->waiting_for_certain_gpus > 0 ||
         state_->waiting_gpus > static_cast<int64_t>(state_->yard.free_gpus());
}

Time Dispatcher::next_decision() const {
  return state_->policy->next_decision();
}

size_t Dispatcher::waiting_jobs() const {
  return state_->unfinished_jobs - state_->yard.running_jobs();
}

uint64_t Dispatcher::busy_gpus() const {
  return state_->gpus - state_->yard.free_gpus();
}

bool is_preemptive(const Settings& settings) {
  return lookup(policies(), settings.dispatch.policy).preemptive;
}

std::optional<std::string> why_never_placed(const Job& job, const Settings& settings,
                                            const Extensions* extensions) {
  return Placer(settings, extensions).why_never_placed(job);
}

}  // namespace trainyard
