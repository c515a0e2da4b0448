#pragma once

#include <chrono>
#include <vector>

#include "results/observer.hpp"

namespace trainyard {

/// Records what a timeline does on the wall clock, up to a limit.
class WallLog {
 public:
  using Clock = std::chrono::steady_clock;

  WallLog(Clock::time_point origin, uint64_t limit) : origin_(origin), limit_(limit) {}

  bool on() const { return spans_.size() < limit_; }
  double now() const { return std::chrono::duration<double>(Clock::now() - origin_).count(); }

  /// Adds a span that ends now.
  void add(double begin, ActorKind actor, uint32_t index, RankId rank, WallSpan::Activity activity) {
    spans_.push_back({begin, now(), index, rank, actor, activity});
  }

  const std::vector<WallSpan>& spans() const { return spans_; }

 private:
  Clock::time_point origin_;
  uint64_t limit_;
  std::vector<WallSpan> spans_;
};

}  // namespace trainyard
