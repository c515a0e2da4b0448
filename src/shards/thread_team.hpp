#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "core/thread_budget.hpp"
#include "shards/window.hpp"

namespace trainyard {

/// Tasks in the run's budget of threads that help one thread, the leader, with window after window. A helper
/// joins whenever a thread takes up its task, and stays until it is dismissed. The leader never waits for one
/// that has not joined.
class ThreadTeam {
 public:
  /// Does the share of `member`, among so many `members`. The leader is member 0.
  using Work = std::function<WindowReport(const Window& window, uint32_t member, uint32_t members)>;

  /// Seconds, summed over threads.
  struct Times {
    double helping = 0;  ///< At work in helpers.
    double waiting = 0;
  };

  /// `budget` must outlive it. `on_wait` is told of each of the leader's waits, in seconds.
  ThreadTeam(ThreadBudget& budget, Work work, std::function<void(double)> on_wait);
  ~ThreadTeam();
  ThreadTeam(const ThreadTeam&) = delete;
  ThreadTeam& operator=(const ThreadTeam&) = delete;

  /// Asks for idle threads, until it would have so many `members`.
  void recruit(uint32_t members);

  /// The leader and the helpers that have joined.
  uint32_t members() const;

  /// Has the first `count` members do their shares, and returns when all are done. Rethrows what one throws.
  WindowReport run(const Window& window, uint32_t count);

  /// Gives the helpers' threads back.
  Times dismiss();

 private:
  struct Shared;

  ThreadBudget& budget_;
  Work work_;
  std::function<void(double)> on_wait_;
  std::shared_ptr<Shared> shared_;  ///< A task may be taken up after the team has gone.
  bool is_open_ = false;
  uint32_t turn_ = 0;
  double waiting_seconds_ = 0;
};

}  // namespace trainyard
