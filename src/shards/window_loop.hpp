#pragma once

#include <vector>

#include "shards/shard_runner.hpp"

namespace trainyard {

/// Keeps an island's hosts and its packets in step. The hosts go first, as far as no arrival can surprise
/// them. The packets then follow, no further than that, so that no command comes too late.
class WindowLoop {
 public:
  /// All must outlive it.
  WindowLoop(const PacketSetup& setup, PacketAccount& account);

  ShardSet& shards() { return shards_; }

  /// As in PacketNetwork.
  Time next_arrival() const { return next_arrival_; }
  void run(HostSide& hosts, Time until);

  /// Handles all commands and the packets before `at`.
  void pause(Time at);

  /// Gives the hosts the arrivals that have been found.
  void announce(HostSide& hosts);

  /// Gives a command for `at` to the worker of `step`.
  void command(Time at, const packet::Step& step, uint16_t priority = 0);

  /// Call after communicators have come in a pause, or have gone.
  void note_opening();
  void note_closing();

  /// Call after communicators with traffic have come from `other`, in a pause.
  void note_traffic_from(const WindowLoop& other);

 private:
  void run_window(Time limit, bool with_helpers);
  void skip_to(Time at);

  Time time_of(packet::Tick tick) const { return shards_.network().epoch() + Time::ps(tick); }
  packet::Tick tick_of(Time time) const { return packet::ticks_of(time - shards_.network().epoch()); }

  const packet::Parameters& parameters_;
  ShardSet shards_;
  Horizons& horizons_;
  ShardRunner runner_;
  Time next_event_ = Time::never();  ///< No event is earlier.
  Time next_arrival_ = Time::never();
  std::vector<Arrival> arrivals_;  ///< Found, but not yet announced.
};

}  // namespace trainyard
