// A stint on several threads, which meet once a window. The first also runs the hosts.

#include <array>
#include <atomic>
#include <exception>

#include "core/stopwatch.hpp"
#include "shards/stint.hpp"

namespace trainyard {
namespace {

class ParallelStint {
 public:
  ParallelStint(Stint& stint, uint32_t threads)
      : stint_(stint), start_(stint.position), limit_(stint.limit), threads_(threads) {
    const size_t shards = stint.shards.size();
    for (size_t index = 0; index < threads; ++index) {
      const size_t first = index * shards / threads;
      threads_[index].shards = stint.shards.subspan(first, (index + 1) * shards / threads - first);
    }
  }

  void run(ThreadTeam& team) {
    const Stopwatch stopwatch;
    team.run(threads_.size(), [this](uint32_t index) { run_thread(threads_[index], index == 0); });
    StintCounts& counts = stint_.counts;
    counts.seconds = stopwatch.seconds();
    for (const Thread& thread : threads_) {
      if (thread.error) std::rethrow_exception(thread.error);
      counts.waiting_seconds += thread.waiting_seconds;
      if (&thread != threads_.data()) counts.helper_seconds += thread.seconds - thread.waiting_seconds;
    }
    stint_.position.hosts_next = stint_.hosts_window();
  }

 private:
  /// A thread's word to the others at the end of a turn. Together they make a barrier.
  struct alignas(128) Notice {
    std::atomic<uint64_t> turns = 0;
    TurnStatus status;
    Window hosts_next = no_window;  ///< Only from the first thread.
    bool failed = false;
  };

  struct Thread {
    std::array<Notice, 2> notices;  ///< By side, since a thread may be one turn ahead of a reader.
    alignas(64) std::span<Shard* const> shards;
    double seconds = 0;
    double waiting_seconds = 0;
    std::exception_ptr error;
  };

  /// The first thread's word that the hosts have had their part of a turn.
  struct alignas(128) HostsNotice {
    std::atomic<uint64_t> turns = 0;
    bool stopped = false;  ///< They have not finished the window, so the stint ends without it.
  };

  /// A thread that has failed does no more work, but keeps step until it has told the others.
  template <class Work>
  static void attempt(Thread& thread, Work work) {
    try {
      if (!thread.error) work();
    } catch (...) {
      thread.error = std::current_exception();
    }
  }

  static void wait(Thread& thread, const std::atomic<uint64_t>& counter, uint64_t value) {
    const double seconds = wait_for(counter, value);
    thread.waiting_seconds += seconds;
    if (seconds > 0) thread.shards.front()->waited(seconds);
  }

  void run_hosts(Thread& thread, Turn turn, uint64_t turns) {
    bool finished = false;
    attempt(thread, [&] {
      finished = stint_.hosts.run_before(stint_.partition.start_of(turn.window + 1));
      hosts_next_ = stint_.hosts_window();
    });
    if (!finished) hosts_notice_.stopped = stint_.stopped_short = true;
    hosts_notice_.turns.store(turns, std::memory_order_release);
  }

  /// Another core's writes take up to a few hundred nanoseconds to read, which deferred work hides from the
  /// slowest thread: the one that all others wait for.
  void do_deferred(const Thread& thread, Turn turn, uint64_t turns) const {
    for (const Thread& other : threads_) __builtin_prefetch(&other.notices[turn.side]);
    for (Shard* shard : thread.shards) shard->begin_deferred();
    const auto has_ended = [&](const Thread& other) {
      return other.notices[turn.side].turns.load(std::memory_order_acquire) >= turns;
    };
    if (std::all_of(threads_.begin(), threads_.end(), has_ended))
      for (Shard* shard : thread.shards) shard->mail().fetch(turn.side);
    for (Shard* shard : thread.shards) shard->finish_deferred();
  }

  /// Runs the thread's shards, and meets the other threads. False if any has failed.
  bool finish_turn(Thread& thread, bool leads, Turn turn, Position& position) {
    TurnStatus status;
    attempt(thread, [&] {
      for (Shard* shard : thread.shards) status.merge(shard->run(turn, true));
    });
    bool failed = thread.error != nullptr;
    Notice& notice = thread.notices[turn.side];
    notice.status = status;
    notice.failed = failed;
    if (leads) notice.hosts_next = hosts_next_;
    notice.turns.store(position.turns, std::memory_order_release);
    attempt(thread, [&] { do_deferred(thread, turn, position.turns); });
    for (const Thread& other : threads_) {
      if (&other == &thread) continue;
      wait(thread, other.notices[turn.side].turns, position.turns);
      status.merge(other.notices[turn.side].status);
      failed = failed || other.notices[turn.side].failed;
    }
    position.ended = turn.window;
    position.shards_next = status.next;
    position.hosts_next = std::min(threads_.front().notices[turn.side].hosts_next, status.first_arrival);
    if (!leads) return !failed;
    stint_.position = position;
    stint_.counts.count(status);
    if (status.first_arrival != no_window && !failed)
      attempt(thread, [&] {
        stint_.announce(turn.side);
        hosts_next_ = stint_.hosts_window();
      });
    return !failed;
  }

  // Every thread works out the same positions, so all end together.
  void run_thread(Thread& thread, bool leads) {
    const Stopwatch stopwatch;
    Position position = start_;
    for (uint64_t left = Stint::most_windows; left > 0 && position.next() < limit_; --left) {
      attempt(thread, [&] { check_not_past(position, position.next()); });
      const Turn turn = position.begin_turn(position.next());
      if (leads && position.hosts_due()) run_hosts(thread, turn, position.turns);
      attempt(thread, [&] {
        for (Shard* shard : thread.shards) shard->prepare(turn);
      });
      if (position.hosts_due()) {
        wait(thread, hosts_notice_.turns, position.turns);
        if (hosts_notice_.stopped) {
          // The shards have read their mail, so the turn counts.
          if (leads) stint_.position.begin_turn(turn.window);
          break;
        }
      }
      if (!finish_turn(thread, leads, turn, position)) break;
    }
    thread.seconds = stopwatch.seconds();
  }

  Stint& stint_;  ///< Only for the first thread.
  const Position start_;
  const Window limit_;
  std::vector<Thread> threads_;
  HostsNotice hosts_notice_;
  Window hosts_next_ = start_.hosts_next;
};

}  // namespace

void Stint::run_together(ThreadTeam& team, uint32_t threads) {
  ParallelStint(*this, threads).run(team);
}

}  // namespace trainyard
