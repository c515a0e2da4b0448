#pragma once

#include <functional>

#include "actors/nodes/core_pool.hpp"
#include "actors/nodes/messages.hpp"
#include "core/stopwatch.hpp"

namespace trainyard::nodes {

/// The islands that a node keeps for one run. They end with it.
class HostedRun {
 public:
  /// `options.elapsed_ns` was true when `since` began. `wake` will be called, from any thread, when there is
  /// news to take.
  HostedRun(ActorRuntime& runtime, CorePool& cores, std::shared_ptr<const Scenario> scenario,
            const IslandOptions& options, const Stopwatch& since, std::function<void()> wake);
  ~HostedRun();
  HostedRun(const HostedRun&) = delete;
  HostedRun& operator=(const HostedRun&) = delete;

  /// Each throws MalformedMessage for what makes no sense.
  void obey(Orders orders);
  void obey(Credit credit);
  void obey(Drop drop);

  std::vector<ReportBatch> take_news();

 private:
  class Outbox;

  LocalIslandHost& host();

  ActorRuntime& runtime_;
  CorePool& cores_;
  std::shared_ptr<const Scenario> scenario_;
  IslandOptions options_;
  Stopwatch since_;
  std::shared_ptr<Outbox> outbox_;
  std::shared_ptr<LocalIslandHost>
      host_;  ///< From the first command on: a run that sends none takes no cores.
  uint32_t cores_taken_ = 0;
};

}  // namespace trainyard::nodes
