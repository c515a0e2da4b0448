#include "actors/simulate.hpp"

#include <algorithm>
#include <caf/send.hpp>
#include <future>

#include "actors/dispatcher/run_actors.hpp"
#include "actors/nodes/remote_islands.hpp"
#include "actors/runtime.hpp"
#include "actors/task_clock.hpp"
#include "core/errors.hpp"

namespace trainyard {
namespace {

Interests interests_of(std::span<Observer* const> observers) {
  Interests all;
  for (const Observer* observer : observers) {
    const Interests own = observer->interests();
    all = {all.iterations || own.iterations, all.work_spans || own.work_spans, all.chunks || own.chunks,
           std::max(all.wall_spans, own.wall_spans)};
  }
  return all;
}

HostFactory host_for(const std::shared_ptr<Run>& run) {
  return [run](std::shared_ptr<ReportSink> sink) -> std::shared_ptr<IslandHost> {
    const RunOptions& options = run->options;
    const IslandOptions island_options{run->interests, options.threads, options.shards,
                                       options.force_parallel,
                                       static_cast<uint64_t>(run->wall_clock.now() * 1e9)};
    if (options.fleet != nullptr)
      return nodes::host_islands_on(*options.fleet, run->scenario, island_options, std::move(sink));
    return host_islands(run->runtime, {run, &run->scenario}, island_options, std::move(sink), run->tasks);
  };
}

/// Returns once no actor refers to `run` any more.
void run_actors(Run& run) {
  const auto released = std::make_shared<std::promise<void>>();
  const std::future<void> over = released->get_future();
  std::shared_ptr<Run> shared(&run, [released](Run*) { released->set_value(); });
  HostFactory make_host = host_for(shared);
  const DispatcherActor dispatcher = spawn_dispatcher(std::move(shared), std::move(make_host));
  caf::anon_send(dispatcher, InProcess<Wake>{});
  const std::atomic<bool>* stop = run.options.stop;
  while (over.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready)
    if (stop != nullptr && *stop)
      caf::anon_send(dispatcher, InProcess<std::exception_ptr>{std::make_exception_ptr(Interrupted())});
}

/// The earliest `most` of them.
void tell_wall_spans(std::vector<WallSpan>& spans, uint64_t most, std::span<Observer* const> observers) {
  std::ranges::stable_sort(spans, {}, &WallSpan::end);
  spans.resize(std::min<uint64_t>(spans.size(), most));
  for (Observer* observer : observers) observer->wall_spans(spans);
}

}  // namespace

Outcome simulate(ActorRuntime& runtime, const Scenario& scenario, const RunOptions& options) {
  if (options.stop != nullptr && *options.stop) throw Interrupted();
  std::optional<TaskLog> tasks;
  if (!options.task_graph.empty()) tasks.emplace(options.task_graph);
  Run run{runtime, scenario, options, interests_of(options.observers), tasks ? &*tasks : nullptr};
  run.wall_clock.spans_left = static_cast<int64_t>(run.interests.wall_spans);
  run_actors(run);
  if (run.error) std::rethrow_exception(run.error);

  EngineStatistics& engine = run.outcome.engine;
  engine.wall_seconds = run.wall_clock.now();
  if (engine.parallel_windows > 0)
    engine.threads =
        std::max(engine.threads, std::min(engine.shards, pool_of(runtime.system().system).size()));
  engine.threads = options.fleet != nullptr ? 1 : std::min(engine.threads, options.threads);
  if (!run.wall_spans.empty()) tell_wall_spans(run.wall_spans, run.interests.wall_spans, options.observers);
  if (tasks) tasks->write();
  return std::move(run.outcome);
}

}  // namespace trainyard
