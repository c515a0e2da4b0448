#pragma once

#include "actors/exchange.hpp"
#include "actors/post_office.hpp"
#include "actors/sync/window_loop.hpp"
#include "network/fabric.hpp"

namespace trainyard {

/// The timeline of the dispatcher, the scheduler and the processes; and of the network too if that has no
/// shards.
class alignas(64) Control final : public ControlSide {
 public:
  /// How control reaches the packet network's shards.
  struct Shards {
    const Partition& partition;
    Exchange& exchange;
  };

  /// Everything given by reference must outlive it.
  Control(ActorRuntime& runtime, const Scenario& scenario, const RunOptions& options, Supervision supervision,
          std::optional<Shards> shards, WallLog wall_log);

  void collect(Turn ended) override;
  uint64_t run(Window window) override;
  Window next_window() override { return next_window_; }

  /// Handles everything before `end`, and returns the number of events.
  uint64_t run_until(Time end);

  /// Reports progress if it is time to, and throws Interrupted if the user has asked to stop.
  void tick();

  /// Once nothing is pending: the outcome as far as control knows it. Throws if some job could not finish.
  Outcome finish();

  const std::vector<PlannedPackets>& planned_packets() const { return coordinator_->planned_packets(); }

 private:
  const Scenario& scenario_;
  const RunOptions& options_;
  std::optional<Shards> shards_;
  std::unique_ptr<ControlFabric> fabric_;
  PostOffice office_;
  Supervisor* supervisor_ = nullptr;
  const Coordinator* coordinator_ = nullptr;
  Window next_window_ = no_window;
  double last_progress_ = 0;
};

}  // namespace trainyard
