#include "actors/lone_job.hpp"

#include <algorithm>

#include "actors/island/island.hpp"
#include "lifecycle/launcher.hpp"
#include "lifecycle/stalemate.hpp"

namespace trainyard {
namespace {

Scenario with_only(const Scenario& scenario, const PlacedJob& placed, uint64_t iterations) {
  Job alone = scenario.jobs[placed.job];
  alone.iterations = iterations;
  alone.background = false;
  alone.algorithm = placed.algorithm;
  return {scenario.settings, scenario.topology, {std::move(alone)}, scenario.extensions};
}

/// A job alone has the highest priority, so `compress_low_priority` would compress none of its chunks. This
/// gives it the chance of compression that leads to the bytes that it has sent.
void keep_compression(Scenario& solo, const JobRecord& record) {
  CollectiveSettings& collective = solo.settings.collective;
  const double chance = collective.compress_probability;
  const auto bytes_at = [&](double probability) {
    collective.compress_probability = probability;
    return footprint_of(solo, placed_as(solo, 0, record)).packets_sent * solo.settings.network.mtu;
  };
  const double raw = bytes_at(0);
  const double saving = raw - bytes_at(1);
  const double saved = raw - static_cast<double>(record.bytes_sent) / static_cast<double>(record.iterations);
  collective.compress_probability = saving > 0 ? std::clamp(saved / saving, chance, 1.0) : chance;
}

/// One job needs no dispatcher. Returns its finish, and passes its island's reports to `read`.
template <class Reader>
Time run_only_job(IslandContext& context, const PlacedJob& placed, const std::atomic<bool>* stop,
                  Reader read) {
  Island island(context);
  island.launch(
      Launcher(context.scenario, {}).prepare(0, placed.job, {.allocation = placed.allocation}, Time()));
  while (stop == nullptr || !*stop) {
    const Island::Halt halt = island.run(Time::never());
    if (halt == Island::Halt::pause) continue;
    const Report report = island.take_report();
    if (halt == Island::Halt::done) throw stalemate(island.now(), report.waits);
    read(report);
    if (halt == Island::Halt::departure) return island.now();
    island.take_credit();
  }
  throw Interrupted();
}

/// Gathers a probe's iterations. The first lacks the wait for earlier updates, so only the others count.
struct ProbeSums {
  Time first_end;
  Time last_end;
  IterationFigures figures;
  uint64_t records = 0;

  void add(const Report& report) {
    for (const IslandRecord& iteration : report.records)
      for (const IterationRecord& rank : std::get<std::vector<IterationRecord>>(iteration.content)) {
        Time& end = rank.iteration == 0 ? first_end : last_end;
        end = std::max(end, rank.end());
        if (rank.iteration == 0) continue;
        figures += rank.figures;
        ++records;
      }
  }
};

}  // namespace

Time simulate_solo(ActorRuntime& runtime, const Scenario& scenario, JobId job, const JobRecord& record,
                   const std::atomic<bool>* stop) {
  const PlacedJob placed = placed_as(scenario, job, record);
  Scenario solo = with_only(scenario, placed, record.iterations);
  if (solo.settings.collective.compress_low_priority) keep_compression(solo, record);
  IslandContext context(runtime, solo, {});
  // The iteration in which a background job was cut off counts as it went.
  return run_only_job(context, placed, stop, [](const Report&) {}) + record.cut_off;
}

Probe make_probe(ActorRuntime& runtime, const Scenario& scenario, const std::atomic<bool>* stop) {
  return [&runtime, &scenario, stop](const PlacedJob& placed, uint64_t iterations, CollectiveTiming& timing) {
    Scenario probed = with_only(scenario, placed, iterations);
    Settings& settings = probed.settings;
    settings.training.fast_forward = false;
    if (settings.network.model == NetworkModel::packet) settings.network.model = NetworkModel::flow;
    IslandContext context(runtime, probed, {.interests = {.iterations = true}});
    context.timing = &timing;
    ProbeSums sums;
    run_only_job(context, placed, stop, [&](const Report& report) { sums.add(report); });
    return IterationTimes{sums.first_end, (sums.last_end - sums.first_end) / (iterations - 1),
                          sums.figures.scaled(1, sums.records)};
  };
}

}  // namespace trainyard
