#include "actors/simulate.hpp"

#include <algorithm>
#include <cmath>

#include "actors/control.hpp"
#include "actors/nodes/remote_shards.hpp"
#include "actors/shard.hpp"

namespace trainyard {
namespace {

/// What a run's parts are built from.
struct Setup {
  ActorRuntime& runtime;
  const Scenario& scenario;
  const RunOptions& options;
  Supervision supervision;
  WallLog::Clock::time_point began = WallLog::Clock::now();

  /// One of `timelines` equal parts of the wall spans that observers want.
  uint64_t wall_spans(uint32_t timelines) const {
    uint64_t limit = 0;
    for (const Observer* observer : options.observers)
      limit = std::max(limit, observer->interests().wall_spans);
    return limit / timelines;
  }

  WallLog wall_log(uint32_t timelines) const { return {began, wall_spans(timelines)}; }
};

/// Skipped iterations are credited with the losses that simulated ones had.
LinkRecord link_record(const PortCounts& port, const PlannedPackets& planned) {
  const auto credited = [&](uint64_t count) -> uint64_t {
    if (planned.skipped == 0) return 0;
    return std::llround(static_cast<double>(count) * static_cast<double>(planned.skipped) /
                        static_cast<double>(std::max<uint64_t>(planned.simulated, 1)));
  };
  const uint64_t more_packets =
      port.repeats == 0 && port.drops == 0 ? planned.skipped : credited(port.packets);
  return {port.packets + more_packets, port.drops + credited(port.drops),
          port.repeats + credited(port.repeats), port.peak_queue, port.busy_until};
}

Outcome simulate_without_shards(const Setup& setup) {
  Control control(setup.runtime, setup.scenario, setup.options, setup.supervision, std::nullopt,
                  setup.wall_log(1));
  const uint64_t events = control.run_until(Time::never());
  Outcome outcome = control.finish();
  outcome.engine.events = outcome.engine.critical_events = events;
  const bool carries_packets = setup.scenario.settings.network.model != NetworkModel::ideal;
  for (const PlannedPackets& planned : control.planned_packets())
    outcome.links.push_back({.packets = carries_packets ? planned.simulated + planned.skipped : 0});
  return outcome;
}

void add_shard(Outcome& outcome, const ShardResult& shard, const Control& control,
               const RunOptions& options) {
  for (const PortCounts& port : shard.counts.ports)
    outcome.links.at(port.link) = link_record(port, control.planned_packets().at(port.link));
  outcome.aggregated_contributions += shard.counts.accepted;
  outcome.engine.messages.worker += shard.messages.worker;
  outcome.engine.messages.fabric += shard.messages.fabric;
  if (!shard.wall_spans.empty())
    for (Observer* observer : options.observers) observer->wall_spans(shard.wall_spans);
}

Outcome packet_outcome(const Setup& setup, Control& control, uint32_t threads, const LoopStatistics& loop,
                       const std::vector<ShardResult>& shards) {
  Outcome outcome = control.finish();
  outcome.engine = {threads,
                    static_cast<uint32_t>(shards.size()),
                    loop.windows,
                    loop.parallel_windows,
                    loop.events,
                    loop.critical_events,
                    loop.waiting_seconds,
                    0,
                    outcome.engine.messages};
  outcome.links.resize(setup.scenario.topology->links().size());
  for (const ShardResult& shard : shards) add_shard(outcome, shard, control, setup.options);
  return outcome;
}

Outcome simulate_packets(const Setup& setup) {
  const Scenario& scenario = setup.scenario;
  const RunOptions& options = setup.options;
  const uint32_t count = std::clamp(options.threads, 1U, scenario.settings.cluster.racks);
  const Partition partition(scenario.settings, *scenario.topology, count);
  Exchange exchange(count);
  Control control(setup.runtime, scenario, options, setup.supervision, Control::Shards{partition, exchange},
                  setup.wall_log(count + 1));
  const uint32_t threads = options.force_parallel ? count : std::min(count, usable_cores());
  const auto groups = packet::ThreadGroup::deal(count, threads);
  std::vector<std::unique_ptr<Shard>> shards;
  std::vector<ShardSide*> sides;
  for (uint32_t index = 0; index < count; ++index) {
    shards.push_back(std::make_unique<Shard>(setup.runtime, scenario.settings, *scenario.topology, partition,
                                             index, scenario.scheduler().uses_priorities, exchange,
                                             setup.wall_log(count + 1), groups[index]));
    sides.push_back(shards.back().get());
  }

  const LoopStatistics loop =
      run_windows(control, sides, {threads, options.force_parallel, [&] { control.tick(); }});

  std::vector<ShardResult> results;
  results.reserve(count);
  for (const auto& shard : shards) results.push_back(shard->result());
  return packet_outcome(setup, control, threads, loop, results);
}

Outcome simulate_packets_on(nodes::Fleet& fleet, const Setup& setup) {
  const Scenario& scenario = setup.scenario;
  const uint32_t count = nodes::deal_shards(fleet, scenario.settings.cluster.racks);
  const Partition partition(scenario.settings, *scenario.topology, count);
  Exchange exchange(count);
  Control control(setup.runtime, scenario, setup.options, setup.supervision,
                  Control::Shards{partition, exchange}, setup.wall_log(count + 1));
  nodes::RemoteShards shards(fleet,
                             {scenario.settings, partition, exchange, control, [&] { control.tick(); }},
                             {.priorities = scenario.scheduler().uses_priorities,
                              .wall_spans = setup.wall_spans(count + 1),
                              .wall_seconds = setup.wall_log(1).now()});
  ShardSide* const side = &shards;
  LoopStatistics loop = run_windows(control, {&side, 1}, {});
  loop.windows = shards.windows();
  return packet_outcome(setup, control, 1, loop, shards.finish());
}

Outcome run(const Setup& setup) {
  const bool packets = setup.scenario.settings.network.model == NetworkModel::packet;
  nodes::Fleet* fleet = setup.options.fleet;
  if (fleet != nullptr && !packets)
    fleet->note = "only the packet network has shards to spread, so this run used no node; a sweep would";
  Outcome outcome = !packets           ? simulate_without_shards(setup)
                    : fleet != nullptr ? simulate_packets_on(*fleet, setup)
                                       : simulate_packets(setup);
  outcome.engine.wall_seconds = setup.wall_log(1).now();
  return outcome;
}

}  // namespace

Outcome simulate(ActorRuntime& runtime, const Scenario& scenario, const RunOptions& options) {
  return run({runtime, scenario, options});
}

std::optional<Time> simulate_solo(ActorRuntime& runtime, const Scenario& scenario, JobId job,
                                  const JobRecord& record, const std::atomic<bool>* stop) {
  Job alone = scenario.jobs[job];
  if (!alone.recipe) return alone.background ? std::min(alone.duration, record.held) : alone.duration;
  if (record.iterations == 0) return std::nullopt;
  alone.iterations = record.iterations;
  alone.background = false;
  alone.submit = Time();

  const Scenario solo{scenario.settings, scenario.topology, {std::move(alone)}, scenario.extensions};
  const Outcome outcome = run({runtime, solo, {.stop = stop}, {.solo = {{job, record.allocation}}}});
  // The iteration in which a background job was cut off counts as it went.
  return outcome.jobs.front().finish + record.cut_off;
}

}  // namespace trainyard
