#include "network/packet/session.hpp"

#include <algorithm>

#include "network/packet/switch_trees.hpp"

namespace trainyard::packet {

size_t steps_needed(const RoutedPlan& plan) {
  return plan.trees.empty() ? stream_steps(plan) : SwitchTrees::steps_needed(plan);
}

std::unique_ptr<Session> make_session(Wires& wires, CommunicatorId id,
                                      const std::shared_ptr<const RoutedPlan>& plan) {
  return plan->trees.empty() ? make_streams(wires, id, plan) : make_aggregation(wires, id, plan);
}

Session::Session(Wires& wires, CommunicatorId id, std::shared_ptr<const RoutedPlan> plan)
    : wires_(&wires), id_(id), plan_(std::move(plan)), landings_(plan_->members.size()) {}

void Session::attach(Wires& wires, StepId first) {
  wires_ = &wires;
  first_step_ = first;
  wires.open_steps(*this, first, steps_needed(*plan_));
  wire();
}

Step& Session::step(StepId id) {
  return wires_->step(id);
}

void Session::handle_at(StepId id, uint32_t argument) {
  Step& handled = step(id);
  handled.kind = Step::Kind::session;
  handled.session = this;
  handled.argument = argument;
}

void Session::put_at_member(StepId id, MemberId member) {
  wires_->put_at_worker(id, plan_->members[member].worker);
}

bool Session::is_local(MemberId member) const {
  return wires_->shard_of_worker(plan_->members[member].worker) == wires_->shard();
}

void Session::inlet_complete(MemberId member, uint64_t collective, Tick at) {
  Landings& landings = landings_[member];
  if (collective == landings.partial.end()) landings.partial.push({});
  Landings::Partial& partial = landings.partial[collective];
  partial.latest = std::max(partial.latest, at);
  if (++partial.inlets < landings.inlets) return;
  // Each inlet completes collectives in order, so this is the oldest.
  wires_->report(partial.latest, id_, member);
  landings.partial.pop();
}

void Session::rebase(Tick shift) {
  for (Landings& landings : landings_)
    for (uint64_t number = landings.partial.first(); number < landings.partial.end(); ++number)
      landings.partial[number].latest = rebased(landings.partial[number].latest, shift);
}

}  // namespace trainyard::packet
