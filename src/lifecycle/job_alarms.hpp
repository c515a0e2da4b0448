#pragma once

#include <optional>
#include <vector>

#include "dispatch/rank_heap.hpp"

namespace trainyard {

/// Each running job's one alarm: for its finish, or for the end of its sleep. A timeline cannot take a
/// message back, so only the earliest of these is ever sent to it.
class JobAlarms {
 public:
  struct Due {
    Time at;
    JobId job = 0;
    bool wakes = false;  ///< At one instant, finishes come first.
  };

  explicit JobAlarms(size_t jobs) : places_(jobs) {}
  JobAlarms(const JobAlarms&) = delete;
  JobAlarms& operator=(const JobAlarms&) = delete;

  /// Replaces the job's alarm.
  void set(const Due& due) {
    heap_.erase(due.job);
    heap_.push(rank_of(due));
  }

  void cancel(JobId job) { heap_.erase(job); }

  /// Call as each announced alarm rings. False if it has been replaced or cancelled since.
  bool take(const Due& due) {
    announced_.pop_back();
    if (heap_.empty() || heap_.top() != rank_of(due)) return false;
    heap_.erase(due.job);
    return true;
  }

  /// The earliest alarm, unless one that has been announced rings no later.
  std::optional<Due> announce() {
    if (heap_.empty() || (!announced_.empty() && announced_.back() <= heap_.top())) return std::nullopt;
    announced_.push_back(heap_.top());
    const Time::Ticks key = heap_.top().key.ticks();
    return Due{Time::ps(key >> 1), heap_.top().job, (key & 1) != 0};
  }

 private:
  static Rank rank_of(const Due& due) { return {due.at * 2 + Time::ps(due.wakes ? 1 : 0), due.job}; }

  HeapPlaces places_;
  RankHeap<> heap_{places_};
  std::vector<Rank> announced_;  ///< The earliest last.
};

}  // namespace trainyard
