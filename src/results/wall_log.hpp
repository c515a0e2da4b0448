#pragma once

#include <atomic>
#include <chrono>
#include <utility>
#include <vector>

#include "results/observer.hpp"

namespace trainyard {

/// The wall clock of a run, and how many more spans its logs may keep between them.
struct WallClock {
  using Clock = std::chrono::steady_clock;

  double now() const { return std::chrono::duration<double>(Clock::now() - origin).count(); }

  Clock::time_point origin = Clock::now();
  std::atomic<int64_t> spans_left = 0;
};

/// Records what one thread at a time does on the wall clock.
class WallLog {
 public:
  /// `clock` must outlive it.
  explicit WallLog(WallClock& clock) : clock_(&clock) {}

  /// The beginning of a span, for `add`. The clock is read only while spans are wanted.
  double begin() const {
    return clock_->spans_left.load(std::memory_order_relaxed) > 0 ? clock_->now() : off;
  }

  /// Adds a span that ends now.
  void add(double begin, ActorKind actor, uint32_t index, RankId rank, WallSpan::Activity activity) {
    if (begin != off && clock_->spans_left.fetch_sub(1, std::memory_order_relaxed) > 0)
      spans_.push_back({begin, clock_->now(), index, rank, actor, activity});
  }

  /// Moves its spans to the end of `spans`.
  void move_to(std::vector<WallSpan>& spans) {
    spans.insert(spans.end(), spans_.begin(), spans_.end());
    spans_.clear();
  }

 private:
  static constexpr double off = -1;

  WallClock* clock_;
  std::vector<WallSpan> spans_;
};

}  // namespace trainyard
