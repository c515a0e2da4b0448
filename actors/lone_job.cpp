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

Time simulate_solo(ActorRuntime& runtime, const Scenario& scenario, const PlacedJob& placed,
                   uint64_t iterations, const std::atomic<bool>* stop) {
  const Scenario solo = with_only(scenario, placed, iterations);
  IslandContext context(runtime, solo, {});
  return run_only_job(context, placed, stop, [](const Report&) {});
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
