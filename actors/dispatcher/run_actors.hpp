#pragma once

#include <exception>
#include <functional>
#include <memory>

#include "actors/island_host.hpp"
#include "actors/recorder.hpp"
#include "actors/typed_actors.hpp"
#include "results/wall_log.hpp"

// The two actors that every run has besides its islands.

namespace trainyard {

/// What the actors of one run share. The run is over when the last of them lets go of it.
struct Run {
  ActorRuntime& runtime;
  const Scenario& scenario;
  const RunOptions& options;
  Interests interests;
  TaskLog* tasks = nullptr;
  WallClock wall_clock;

  // Only the dispatcher writes these.
  Outcome outcome;
  std::vector<WallSpan> wall_spans;
  std::exception_ptr error;
};

/// The recorder has worked through a batch.
struct Recorded {
  uint64_t size = 0;  ///< Of the records that it has passed on.
  double work_seconds = 0;
  TaskMark cause;
};

/// Looks for something to do: at the start, and after giving way to others.
struct Wake {};

using DispatcherActor = ActorOf<InProcess<Report>, InProcess<Recorded>, InProcess<Heartbeat>, InProcess<Wake>,
                                InProcess<std::exception_ptr>>;

struct RecordRequest {
  RecordBatch batch;
  DispatcherActor sender;
  TaskMark cause;
};
using RecorderActor = ActorOf<InProcess<RecordRequest>>;

/// Makes the host of a run's islands, which report to `sink`.
using HostFactory = std::function<std::shared_ptr<IslandHost>(std::shared_ptr<ReportSink> sink)>;

/// It begins at a Wake, and ends at the end of the run or at the first error that it is sent.
DispatcherActor spawn_dispatcher(std::shared_ptr<Run> run, HostFactory make_host);

RecorderActor spawn_recorder(std::shared_ptr<Run> run);

}  // namespace trainyard
