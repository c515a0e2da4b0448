#pragma once

#include <functional>
#include <span>

#include "network/packet/partition.hpp"

namespace trainyard {

/// One turn of the loop. Mail is double-buffered: a turn writes its `side`, and reads what the last wrote on
/// the other.
struct Turn {
  Window window = 0;
  unsigned side = 0;
  bool may_leave_some = false;  ///< Whether the calls for leftovers follow.
};

/// What shards know after a turn.
struct TurnStatus {
  Window next = no_window;  ///< The first window in which they, or shards that they wrote to, may have work.
  Window control_next = no_window;  ///< The first window of their reports to control.
  uint64_t events = 0;
  uint64_t busiest = 0;  ///< The events of the busiest one.

  void merge(const TurnStatus& other);
};

/// The dispatcher, the scheduler and the processes, as the loop sees them.
class ControlSide {
 public:
  virtual ~ControlSide() = default;

  /// Takes in the reports that shards made in `ended`. All must be for later windows.
  virtual void collect(Turn ended) = 0;

  /// Handles everything in `window`, and returns the number of events.
  virtual uint64_t run(Window window) = 0;

  virtual Window next_window() = 0;
};

/// One shard, or several that are stepped as one, as the loop sees it.
class ShardSide {
 public:
  virtual ~ShardSide() = default;

  /// Does what needs no commands, while control may still be running.
  virtual void prepare(Turn turn) = 0;

  /// Control has finished with this window. A shard that runs elsewhere sets off here, before any is waited
  /// for.
  virtual void set_off(Turn /*turn*/) {}

  /// Handles everything in the window. Whatever it sends must be for later ones.
  virtual TurnStatus run(Turn turn) = 0;

  /// Each does about half of what `run` has left because no other shard waits for it, while other threads
  /// catch up.
  virtual void begin_leftovers() {}
  virtual void finish_leftovers() {}

  /// All shards have ended `turn`, so their mail can be on its way to this core during the leftovers.
  virtual void fetch_mail(Turn /*turn*/) {}

  /// Its thread has just spent `seconds` waiting for others.
  virtual void waited(double /*seconds*/) {}
};

struct LoopOptions {
  uint32_t threads = 1;
  bool force_parallel = false;  ///< Use all threads even where windows hold too little to gain from them.
  std::function<void()> tick;   ///< Called between windows now and then; it may throw.
};

struct LoopStatistics {
  uint64_t windows = 0;
  uint64_t parallel_windows = 0;
  uint64_t events = 0;
  uint64_t critical_events = 0;
  double waiting_seconds = 0;
};

/// The conservative protocol. Goes from each window that holds anything to the next until none does; in each,
/// control runs first, and then all shards in parallel. Rethrows what any of them throws.
LoopStatistics run_windows(ControlSide& control, std::span<ShardSide* const> shards,
                           const LoopOptions& options);

}  // namespace trainyard
