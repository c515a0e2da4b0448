#include "actors/task_clock.hpp"

#include <algorithm>
#include <ctime>
#include <utility>

#include "results/csv_row.hpp"

namespace trainyard {
namespace {

/// A thread's CPU time takes a microsecond to read, so short spells go by the wall clock. In a long one the
/// thread may have lost its core, and it counts for no more than the CPU time since the last reading.
uint64_t cpu_time_of_spell(uint64_t wall_ns) {
  constexpr uint64_t longest_unchecked_ns = 100'000;
  thread_local uint64_t last_reading = 0;
  if (wall_ns <= longest_unchecked_ns) return wall_ns;
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  const uint64_t reading = time.tv_sec * uint64_t{1'000'000'000} + time.tv_nsec;
  return std::min(wall_ns, reading - std::exchange(last_reading, reading));
}

}  // namespace

uint64_t TaskLog::add(const Task& task) {
  const std::lock_guard lock(mutex_);
  tasks_.push_back(task);
  return tasks_.size();
}

void TaskLog::write() {
  file_.write("task,nanoseconds,previous,cause\n");
  CsvRow row;
  uint64_t number = 0;
  for (const Task& task : tasks_)
    file_.write(row.count(++number).count(task.nanoseconds).count(task.previous).count(task.cause).end());
  file_.close();
}

void TaskClock::pause() {
  const Clock::time_point now = Clock::now();
  const uint64_t spell =
      cpu_time_of_spell(std::chrono::nanoseconds(now - std::exchange(since_, now)).count());
  task_.nanoseconds += spell;
  work_ns_ += spell;
}

void TaskClock::wait_for(const TaskMark& cause) {
  path_ns_ = std::max(mark().path_ns, cause.path_ns);
  task_.cause = cause.task;
}

TaskMark TaskClock::mark() {
  pause();
  path_ns_ += task_.nanoseconds;
  task_ = {.previous = log_ != nullptr ? log_->add(task_) : 0};
  return {task_.previous, path_ns_};
}

double TaskClock::take_seconds() {
  return static_cast<double>(std::exchange(work_ns_, 0)) / 1e9;
}

}  // namespace trainyard
