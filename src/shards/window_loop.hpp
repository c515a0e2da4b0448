#pragma once

#include <span>
#include <vector>

#include "shards/stint.hpp"

namespace trainyard {

/// Judges from the last windows whether the next are worth several threads. Which thread runs a shard never
/// changes a result.
class ThreadPolicy {
 public:
  bool wants_threads() const { return wanted_; }

  void observe(const StintCounts& stint, uint32_t threads);

 private:
  /// The stints since the last judgement.
  struct Sample {
    uint64_t windows = 0;
    uint64_t spare_events = 0;  ///< Those off the critical path.
    double seconds = 0;         ///< On several threads.
    double working_seconds = 0;
  };

  Sample sample_;
  bool wanted_ = false;
  uint32_t misses_ = 0;
  uint32_t rest_ = 0;
};

/// Steps an island's shards and hosts through windows, in stints on one thread or on several.
class WindowLoop {
 public:
  /// Both must outlive it.
  WindowLoop(const PacketSetup& setup, PacketAccount& account) : setup_(setup), account_(account) {}

  /// The window that all shards are at.
  Window present() const { return position_.begun; }

  /// The first window in which a shard may have work, or `no_window`.
  Window next() const { return position_.shards_next; }

  /// A shard has been given a command for `at`.
  void expect_command(Time at) {
    position_.shards_next = std::min(position_.shards_next, setup_.partition.window_of(at));
  }

  /// Runs one stint, as PacketNetwork::run describes.
  void run(HostSide& hosts, Time until);

  /// Handles all commands and the packets before `at`, and delivers the mail. Returns the arrivals found.
  std::vector<Arrival> pause(Time at);

  /// Says which shards there are after a pause, and looks again for their next work.
  void set_shards(std::vector<Shard*> shards);

 private:
  void run_stint(Stint& stint);
  void find_next();

  const PacketSetup& setup_;
  PacketAccount& account_;
  std::vector<Shard*> shards_;
  Position position_;
  std::vector<Arrival> arrivals_;
  ThreadPolicy policy_;
  ThreadTeam team_;
};

}  // namespace trainyard
