#include "scripted_island.hpp"

#include <gtest/gtest.h>

namespace trainyard {

TestCluster::TestCluster(Settings given, uint32_t shards, bool priorities, bool force_parallel)
    : settings(std::move(given)),
      topology(make_topology(settings)),
      setup{.parameters = {settings, *topology, priorities},
            .budget = budget,
            .wall_clock = clock,
            .shards = shards,
            .threads = shards,
            .keeps_shards = true,
            .force_parallel = force_parallel} {}

std::shared_ptr<const RoutedPlan> TestCluster::plan(CommunicatorId id, const std::vector<WorkerId>& workers,
                                                    const std::string& algorithm) const {
  CommunicatorSpec spec;
  if (algorithm == "send") spec.operation = Operation::send;
  if (algorithm == "all_to_all") spec.operation = Operation::all_to_all;
  for (const WorkerId worker : workers)
    spec.members.push_back({0, worker, 0, settings.cluster.nics_per_worker});
  return std::make_shared<RoutedPlan>(route_plan(spec, algorithm, id, 0, settings, *topology));
}

void ScriptedIsland::handle_first() {
  const Event event = events_.extract(events_.begin()).value();
  now_ = event.at;
  Running& running = running_.at(event.id);
  const Script& script = running.script;
  if (event.kind == Event::Kind::priority) return network.set_priority(now_, event.id, event.value);
  const MemberId member = event.value;
  if (event.kind == Event::Kind::arrival) {
    log_[{event.id, member}].push_back(now_);
    return;
  }
  const size_t collective = running.started[member]++;
  if (collective == running.declared) network.declare(event.id, script.sizes[running.declared++]);
  network.start(now_, event.id, member);
}

bool ScriptedIsland::handle_next() {
  if (one_in(5)) return false;
  handle_first();
  return true;
}

void ScriptedIsland::expect(std::span<const Arrival> arrivals) {
  for (const Arrival& arrival : arrivals) {
    EXPECT_GT(arrival.at, now_);
    const Running& running = running_.at(arrival.communicator);
    events_.insert({arrival.at, arrival.communicator, Event::Kind::arrival, arrival.member});
    if (running.started[arrival.member] < running.script.sizes.size())
      events_.insert({arrival.at + running.script.gaps[arrival.member], arrival.communicator,
                      Event::Kind::start, arrival.member});
  }
}

void ScriptedIsland::run_through(Time until) {
  for (Time next; (next = std::min(next_time(), network.next_arrival())) <= until && next != Time::never();) {
    if (next_time() < network.next_arrival() && one_in(2)) {
      handle_first();
      if (one_in(2)) network.pause(now_, *this);
    } else {
      network.run(*this, until);
    }
  }
}

void ScriptedIsland::open(Time at, CommunicatorId id, Script script) {
  network.pause(at, *this);
  network.open(id, script.plan);
  const size_t members = script.plan->members.size();
  for (MemberId member = 0; member < members; ++member)
    events_.insert({at + script.gaps[member], id, Event::Kind::start, member});
  for (const auto& [after, priority] : script.priorities)
    events_.insert({at + after, id, Event::Kind::priority, priority});
  running_[id] = {std::move(script), std::vector<size_t>(members)};
}

void ScriptedIsland::close(Time at, CommunicatorId id) {
  network.pause(at, *this);
  network.close(at, id);
  std::erase_if(events_, [id](const Event& event) { return event.id == id; });
  running_.erase(id);
}

void ScriptedIsland::take_over(Time at, ScriptedIsland& other, const std::vector<CommunicatorId>& ids) {
  network.pause(at, *this);
  other.network.pause(at, other);
  network.take_over(at, other.network, ids);
  for (const CommunicatorId id : ids) {
    running_.insert(other.running_.extract(id));
    for (const Event& event : other.events_)
      if (event.id == id) events_.insert(event);
    std::erase_if(other.events_, [id](const Event& event) { return event.id == id; });
  }
}

}  // namespace trainyard
