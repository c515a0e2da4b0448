#pragma once

#include <map>
#include <optional>
#include <queue>
#include <vector>

#include "dispatch/placer.hpp"
#include "dispatch/rank_heap.hpp"

namespace trainyard {

/// Waiting jobs by rank. Those of one footprint fit or fail together, so a pass through the queue takes a
/// step per footprint and per job that starts, however many wait.
class RankedQueue {
 public:
  void push(const Job& job, Rank rank) { lines_[Footprint(job)].ranks.push(rank); }

  /// Brings back the footprints that were passed over.
  void begin_pass() { ++pass_; }

  /// Finds the best job of at most `max_gpus` whose footprint has not been passed over.
  std::optional<Rank> find_best(uint64_t max_gpus) {
    std::optional<Rank> best;
    for (auto line = lines_.begin(); line != lines_.end() && line->first.gpus <= max_gpus; ++line) {
      if (line->second.passed_over_in == pass_ || (best && *best < line->second.ranks.top())) continue;
      best = line->second.ranks.top();
      found_ = line;
    }
    return best;
  }

  void pop_found() {
    found_->second.ranks.pop();
    if (found_->second.ranks.empty()) lines_.erase(found_);
  }

  /// Passes over the job that was found, and all of its footprint.
  void pass_over_found() { found_->second.passed_over_in = pass_; }

 private:
  struct Line {
    std::priority_queue<Rank, std::vector<Rank>, std::greater<>> ranks;
    uint64_t passed_over_in = 0;
  };

  std::map<Footprint, Line> lines_;
  std::map<Footprint, Line>::iterator found_;
  uint64_t pass_ = 1;
};

}  // namespace trainyard
