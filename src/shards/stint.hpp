#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "shards/shard.hpp"
#include "shards/thread_team.hpp"

namespace trainyard {

/// Where the shards and the hosts stand between turns.
struct Position {
  uint64_t turns = 0;
  Window begun = 0;   ///< The window of the last turn.
  Window ended = -1;  ///< The last window that the shards have completed.
  Window shards_next = no_window;
  Window hosts_next = no_window;

  Window next() const { return std::min(shards_next, hosts_next); }
  bool hosts_due() const { return hosts_next <= shards_next; }

  /// Counts a turn in `window`, and returns it.
  Turn begin_turn(Window window) {
    begun = window;
    return {window, static_cast<unsigned>(turns++ % 2)};
  }
};

/// What a stint has done.
struct StintCounts {
  uint64_t windows = 0;
  uint64_t events = 0;
  uint64_t critical_events = 0;
  double seconds = 0;  ///< This and the next two are measured only on several threads.
  double waiting_seconds = 0;
  double helper_seconds = 0;

  void count(const TurnStatus& status) {
    ++windows;
    events += status.events;
    critical_events += status.busiest;
  }
};

/// A run of windows on a fixed number of threads: the conservative protocol. In each window that holds
/// anything the hosts go first, and then all shards.
struct Stint {
  static constexpr uint64_t most_windows = 256;

  const Partition& partition;
  HostSide& hosts;
  std::span<Shard* const> shards;
  Time until;
  Window limit = no_window;  ///< The first window that `until` does not let it complete.
  /// Commands lower its `shards_next` while the hosts run.
  Position& position;
  std::vector<Arrival>& arrivals;  ///< Room for passing them on; empty between calls.
  StintCounts counts;
  bool stopped_short = false;

  void run_alone(uint64_t windows);

  /// Rethrows what the hosts or any shard throw.
  void run_together(ThreadTeam& team, uint32_t threads);

  /// The window of the hosts' next event up to `until`.
  Window hosts_window() const;

  /// Gives the hosts the arrivals of the last turn on `side`.
  void announce(unsigned side);
};

/// Throws unless the shards can still have work in `window`.
void check_not_past(const Position& position, Window window);

}  // namespace trainyard
