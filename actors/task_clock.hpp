#pragma once

#include <chrono>
#include <filesystem>
#include <mutex>
#include <vector>

#include "actors/protocol.hpp"
#include "results/output_file.hpp"

namespace trainyard {

/// The task graph of a run: each piece of work, and the two at most that it had to wait for.
class TaskLog {
 public:
  struct Task {
    uint64_t nanoseconds = 0;
    uint64_t previous = 0;  ///< Of the same actor. Tasks are numbered from 1.
    uint64_t cause = 0;     ///< That sent the message which it needed.
  };

  /// Opens the file at once, so that a wrong path does not cost a whole run.
  explicit TaskLog(const std::filesystem::path& file) : file_(file) {}

  /// Returns the task's number. Any thread may call it.
  uint64_t add(const Task& task);

  /// As CSV.
  void write();

 private:
  OutputFile file_;
  std::mutex mutex_;
  std::vector<Task> tasks_;
};

/// Cuts one actor's work into tasks where it sends and needs messages, and follows the longest chain of them.
class TaskClock {
 public:
  /// `log` may be null.
  explicit TaskClock(TaskLog* log) : log_(log) {}

  /// The actor begins and ends a spell on a thread.
  void resume() { since_ = Clock::now(); }
  void pause();

  /// What the actor does from now on needs the message that `cause` has sent.
  void wait_for(const TaskMark& cause);

  /// The mark for a message that the actor sends now.
  TaskMark mark();

  /// The work since the last call.
  double take_seconds();

 private:
  using Clock = std::chrono::steady_clock;

  TaskLog* log_;
  Clock::time_point since_;
  TaskLog::Task task_;    ///< The present one, up to `since_`.
  uint64_t path_ns_ = 0;  ///< Up to its beginning.
  uint64_t work_ns_ = 0;
};

}  // namespace trainyard
