#include "actors/sync/window_loop.hpp"

#include <algorithm>
#include <array>
#include <exception>
#include <utility>
#include <vector>

#include "actors/sync/thread_team.hpp"
#include "core/errors.hpp"
#include "core/stopwatch.hpp"

namespace trainyard {

void TurnStatus::merge(const TurnStatus& other) {
  next = std::min(next, other.next);
  control_next = std::min(control_next, other.control_next);
  events += other.events;
  busiest = std::max(busiest, other.busiest);
}

namespace {

/// The loop goes in stints of this many windows, each on one thread or on all.
constexpr uint64_t stint_windows = 256;

/// Threads meet once a window, which costs about as much as this many events.
constexpr uint64_t meeting_cost = 48;

/// Chooses how to run the next stint. Which thread runs a shard never changes a result.
class Gearbox {
 public:
  bool wants_parallel(const LoopStatistics& before, const LoopStatistics& after) {
    if (rest_ > 0) return --rest_, false;
    const uint64_t off_critical_path =
        (after.events - after.critical_events) - (before.events - before.critical_events);
    return off_critical_path >= meeting_cost * (after.windows - before.windows);
  }

  /// Threads that mostly wait for each other, as on a busy machine, are rested for ever longer.
  void judge(double wall_seconds, double working_seconds) {
    misses_ = wall_seconds > 0.9 * working_seconds ? std::min(misses_ + 1, 10U) : 0;
    if (misses_ > 2) rest_ = 1U << (misses_ - 2);
  }

 private:
  uint32_t misses_ = 0;
  uint32_t rest_ = 0;
};

class WindowLoop {
 public:
  WindowLoop(ControlSide& control, std::span<ShardSide* const> shards, const LoopOptions& options)
      : control_(control),
        shards_(shards),
        options_(options),
        lanes_(options.threads),
        team_(options.threads) {
    // packet::ThreadGroup::deal relies on this division.
    for (size_t shard = 0; shard < shards.size(); ++shard)
      lanes_[shard * lanes_.size() / shards.size()].shards.push_back(shards[shard]);
    position_.status.control_next = control.next_window();
  }

  LoopStatistics run() {
    bool parallel = options_.force_parallel;
    while (position_.window() != no_window) {
      const LoopStatistics before = statistics_;
      parallel&& lanes_.size() > 1 ? run_stint_together() : run_stint_alone();
      parallel = options_.force_parallel || gearbox_.wants_parallel(before, statistics_);
      if (options_.tick) options_.tick();
    }
    return statistics_;
  }

 private:
  /// Where the loop stands between windows. Every thread works out the same.
  struct Position {
    uint64_t turns = 0;
    Window ended = -1;
    TurnStatus status;

    Window window() const { return std::min(status.next, status.control_next); }
    bool control_due() const { return status.control_next <= status.next; }
    Turn turn() const { return {window(), static_cast<unsigned>(turns % 2)}; }
    void advance(const TurnStatus& after) { *this = {turns + 1, window(), after}; }
  };

  /// A thread's word to the others at the end of a turn.
  struct alignas(128) Notice {
    std::atomic<uint64_t> turns = 0;
    TurnStatus status;
    bool failed = false;
  };

  struct Lane {
    std::array<Notice, 2> notices;  ///< By side, since a thread may be one turn ahead of a reader.
    alignas(64) std::vector<ShardSide*> shards;
    double waiting_seconds = 0;
    std::exception_ptr error;
  };

  void run_control(const Position& position) {
    const Turn turn = position.turn();
    if (turn.window <= position.ended)
      throw RunError("a shard has work in a window that is past; this is a fault in trainyard");
    control_.collect({position.ended, 1 - turn.side});
    if (!position.control_due()) return;
    const uint64_t events = control_.run(turn.window);
    statistics_.events += events;
    statistics_.critical_events += events;
  }

  static TurnStatus run_shards(std::span<ShardSide* const> shards, Turn turn) {
    TurnStatus status;
    for (ShardSide* shard : shards) shard->set_off(turn);
    for (ShardSide* shard : shards) status.merge(shard->run(turn));
    return status;
  }

  void count(const TurnStatus& status) {
    ++statistics_.windows;
    statistics_.events += status.events;
    statistics_.critical_events += status.busiest;
  }

  void run_stint_alone() {
    for (uint64_t left = stint_windows; left > 0 && position_.window() != no_window; --left) {
      run_control(position_);
      for (ShardSide* shard : shards_) shard->prepare(position_.turn());
      TurnStatus status = run_shards(shards_, position_.turn());
      status.control_next = std::min(status.control_next, control_.next_window());
      count(status);
      position_.advance(status);
    }
  }

  void run_stint_together() {
    const Position start = position_;
    const Stopwatch stint;
    team_.run([&](uint32_t lane) { run_lane(lane, start); });
    const double seconds = stint.seconds();
    double waiting = 0;
    for (Lane& lane : lanes_) {
      if (lane.error) std::rethrow_exception(lane.error);
      waiting += std::exchange(lane.waiting_seconds, 0);
    }
    statistics_.waiting_seconds += waiting;
    statistics_.parallel_windows += position_.turns - start.turns;
    gearbox_.judge(seconds, seconds * static_cast<double>(lanes_.size()) - waiting);
  }

  static void wait(Lane& lane, const std::atomic<uint64_t>& counter, uint64_t value) {
    const double seconds = wait_for(counter, value);
    lane.waiting_seconds += seconds;
    if (seconds > 0) lane.shards.front()->waited(seconds);
  }

  TurnStatus take_turn(Lane& lane, bool leads, const Position& position) {
    if (leads) {
      run_control(position);
      if (position.control_due()) control_turns_.store(position.turns + 1, std::memory_order_release);
    }
    for (ShardSide* shard : lane.shards) shard->prepare(position.turn());
    if (position.control_due()) wait(lane, control_turns_, position.turns + 1);
    Turn turn = position.turn();
    turn.may_leave_some = true;
    TurnStatus status = run_shards(lane.shards, turn);
    if (leads) status.control_next = std::min(status.control_next, control_.next_window());
    return status;
  }

  /// Another core's writes take up to a few hundred nanoseconds to read, which the leftovers hide from the
  /// slowest thread: the one that all others wait for.
  void do_leftovers(const Lane& lane, const Position& position) const {
    const Turn turn = position.turn();
    for (const Lane& other : lanes_) __builtin_prefetch(&other.notices[turn.side]);
    for (ShardSide* shard : lane.shards) shard->begin_leftovers();
    const auto has_ended = [&](const Lane& other) {
      return other.notices[turn.side].turns.load(std::memory_order_acquire) > position.turns;
    };
    if (std::all_of(lanes_.begin(), lanes_.end(), has_ended))
      for (ShardSide* shard : lane.shards) shard->fetch_mail(turn);
    for (ShardSide* shard : lane.shards) shard->finish_leftovers();
  }

  /// A thread that has failed does no more work, but keeps step until it has told the others.
  template <class Work>
  static void attempt(Lane& lane, Work work) {
    try {
      if (!lane.error) work();
    } catch (...) {
      lane.error = std::current_exception();
    }
  }

  void run_lane(uint32_t index, Position position) {
    Lane& lane = lanes_[index];
    const bool leads = index == 0;
    bool failed = false;
    for (uint64_t left = stint_windows; left > 0 && position.window() != no_window && !failed; --left) {
      const unsigned side = position.turn().side;
      TurnStatus status;
      attempt(lane, [&] { status = take_turn(lane, leads, position); });
      failed = lane.error != nullptr;
      if (failed && leads) control_turns_.store(position.turns + 1, std::memory_order_release);
      lane.notices[side].status = status;
      lane.notices[side].failed = failed;
      lane.notices[side].turns.store(position.turns + 1, std::memory_order_release);
      attempt(lane, [&] { do_leftovers(lane, position); });
      for (const Lane& other : lanes_) {
        if (&other == &lane) continue;
        wait(lane, other.notices[side].turns, position.turns + 1);
        status.merge(other.notices[side].status);
        failed = failed || other.notices[side].failed;
      }
      if (leads) count(status);
      position.advance(status);
    }
    if (leads) position_ = position;
  }

  ControlSide& control_;
  std::span<ShardSide* const> shards_;
  const LoopOptions& options_;
  std::vector<Lane> lanes_;
  alignas(64) std::atomic<uint64_t> control_turns_ = 0;
  alignas(64) Position position_;
  LoopStatistics statistics_;
  Gearbox gearbox_;
  ThreadTeam team_;
};

}  // namespace

LoopStatistics run_windows(ControlSide& control, std::span<ShardSide* const> shards,
                           const LoopOptions& options) {
  return WindowLoop(control, shards, options).run();
}

}  // namespace trainyard
