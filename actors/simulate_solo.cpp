#include <algorithm>

#include "actors/island/island.hpp"
#include "lifecycle/launcher.hpp"
#include "lifecycle/stalemate.hpp"

namespace trainyard {
namespace {

/// One job needs no dispatcher: its island runs on the calling thread.
Time finish_of_only_job(ActorRuntime& runtime, const Scenario& scenario, JobId draws_as,
                        const Allocation& allocation, const std::atomic<bool>* stop) {
  IslandContext context(runtime, scenario, {});
  Island island(context);
  island.launch(Launcher(scenario, {}).prepare(0, draws_as, {.allocation = allocation}, Time()));
  while (stop == nullptr || !*stop) {
    const Island::Halt halt = island.run(Time::never());
    if (halt == Island::Halt::departure) return island.now();
    if (halt == Island::Halt::news) island.take_report();
    if (halt == Island::Halt::done) throw stalemate(island.now(), island.take_report().waits);
  }
  throw Interrupted();
}

}  // namespace

std::optional<Time> simulate_solo(ActorRuntime& runtime, const Scenario& scenario, JobId job,
                                  const JobRecord& record, const std::atomic<bool>* stop) {
  Job alone = scenario.jobs[job];
  if (!alone.recipe) return alone.background ? std::min(alone.duration, record.held) : alone.duration;
  if (record.iterations == 0) return std::nullopt;
  alone.iterations = record.iterations;
  alone.background = false;

  const Scenario solo{scenario.settings, scenario.topology, {std::move(alone)}, scenario.extensions};
  // The iteration in which a background job was cut off counts as it went.
  return finish_of_only_job(runtime, solo, job, record.allocation, stop) + record.cut_off;
}

}  // namespace trainyard
