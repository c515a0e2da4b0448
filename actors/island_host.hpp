#pragma once

#include <exception>
#include <memory>

#include "actors/protocol.hpp"
#include "actors/simulate.hpp"

namespace trainyard {

class TaskLog;

/// Where islands send their news. Any thread may call it, and no call waits.
class ReportSink {
 public:
  virtual ~ReportSink() = default;

  /// One island's reports come in order, and after the report that names it as an offshoot.
  virtual void send(Report report) = 0;
  virtual void send(Heartbeat heartbeat) = 0;

  /// The run cannot go on.
  virtual void fail(std::exception_ptr error) = 0;
};

/// Where a run's islands live: in this process, or on nodes. One thread at a time calls it, and no call
/// waits.
class IslandHost {
 public:
  virtual ~IslandHost() = default;

  /// Messages for an island that is not there are dropped: it may just have ended.
  virtual void send(Orders orders) = 0;
  virtual void send(Credit credit) = 0;

  /// Ends all its islands soon, and then lets go of its sink.
  virtual void close() = 0;
};

/// How a run's islands work, besides what its scenario says.
struct IslandOptions {
  Interests interests;  ///< Of all observers together.
  uint32_t threads = 1;
  uint32_t shards = 0;
  bool force_parallel = false;
  uint64_t elapsed_ns = 0;  ///< Since the run began, for wall spans.
};

/// Islands that live in this process.
class LocalIslandHost : public IslandHost {
 public:
  /// Ends the islands that were founded under these names, and all their offshoots. It waits until none of
  /// them works, so the sink hears no more of them, and their names can be used again.
  virtual void drop(std::vector<IslandId> founders) = 0;
};

/// Runs islands as actors of `runtime`. They keep `scenario` and `sink` for as long as any of them lives.
/// `tasks` may be null.
std::shared_ptr<LocalIslandHost> host_islands(ActorRuntime& runtime, std::shared_ptr<const Scenario> scenario,
                                              const IslandOptions& options, std::shared_ptr<ReportSink> sink,
                                              TaskLog* tasks = nullptr);

}  // namespace trainyard
