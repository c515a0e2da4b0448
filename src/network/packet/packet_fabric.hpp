#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "network/fabric.hpp"
#include "network/packet/wires.hpp"

namespace trainyard {

/// One shard of the packet network. Every shard is told of every communicator that opens or closes, in one
/// order. A window goes: `receive`, `begin_window`, its commands in order of time, `finish_window`.
class PacketFabric final : public Fabric {
 public:
  /// `topology` and `partition` must outlive it. Without `priorities`, ports need no queues. Without a
  /// `group`, it may have a thread to itself, and so must all shards.
  PacketFabric(const Settings& settings, const Topology& topology, const Partition& partition, uint32_t shard,
               bool priorities, std::shared_ptr<packet::ThreadGroup> group);

  /// Takes in what another shard sent in the previous window.
  void receive(std::span<const packet::Crossing> crossings) { wires_.receive(crossings); }

  /// What the window sends goes to `outgoing`, by shard, and to `arrivals`; all of it is for later windows.
  void begin_window(Window window, std::span<packet::Batch> outgoing, std::vector<Arrival>& arrivals);

  void open(CommunicatorId id, std::shared_ptr<const RoutedPlan> plan) override;
  void close(Time at, CommunicatorId id) override;
  void declare(CommunicatorId id, uint64_t elements) override;
  void start(Time at, CommunicatorId id, MemberId member) override;
  void set_priority(Time at, CommunicatorId id, uint32_t priority) override;

  /// Returns the next window in which this shard, or one that it has sent to, may have work.
  /// With `may_leave_some`, work that nothing outside the shard waits for can be left to the next two.
  Window finish_window(bool may_leave_some) { return wires_.end_window(may_leave_some); }
  void begin_leftovers() { wires_.begin_leftovers(); }
  void finish_leftovers() { wires_.finish_leftovers(); }

  /// The number of events in the present window.
  size_t window_events() const { return window_events_; }

  ShardCounts counts() const { return wires_.counts(); }

 private:
  /// Handles the events before a command at `at`, and returns its session if that is still open.
  packet::Session* catch_up(Time at, CommunicatorId id);

  packet::Wires wires_;
  std::map<CommunicatorId, std::unique_ptr<packet::Session>> sessions_;
  size_t window_events_ = 0;
};

}  // namespace trainyard
