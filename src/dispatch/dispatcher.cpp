#include "dispatch/dispatcher.hpp"

#include "dispatch/policy.hpp"

namespace trainyard {

struct Dispatcher::State {
  State(const Scenario& scenario, RemainingWork remaining)
      : yard(scenario, std::move(remaining)),
        policy(lookup(policies(), scenario.settings.dispatch.policy).make(yard)),
        gpus(scenario.settings.cluster.gpus()) {}

  Yard yard;
  std::unique_ptr<Policy> policy;
  uint64_t gpus;
  size_t unfinished_jobs = 0;
};

Dispatcher::Dispatcher(const Scenario& scenario, RemainingWork remaining)
    : state_(std::make_unique<State>(scenario, std::move(remaining))) {}

Dispatcher::~Dispatcher() = default;

void Dispatcher::submit(JobId job, Time now) {
  state_->yard.advance_to(now);
  state_->policy->submit(job);
  ++state_->unfinished_jobs;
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
  return decision;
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

std::optional<std::string> why_never_placed(const Job& job, const Settings& settings,
                                            const Extensions* extensions) {
  return Placer(settings, extensions).why_never_placed(job);
}

}  // namespace trainyard
