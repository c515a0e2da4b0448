#pragma once

#include <cstdint>

namespace trainyard {

/// What some windows have done.
struct WindowSample {
  uint64_t windows = 0;
  uint64_t events = 0;
  double team_seconds = 0;     ///< The leader's, while it had helpers.
  double working_seconds = 0;  ///< Of all threads in that time, without their waits.
  uint32_t threads = 1;        ///< The most that it had, or could have had.

  /// In units of an event.
  uint64_t work() const { return events + 32 * windows; }
};

/// Judges from the last windows how many shards the next are worth. That never changes a result.
class ShardPolicy {
 public:
  /// `sample` was run with so many `shards`.
  uint32_t judge(const WindowSample& sample, uint32_t shards);

 private:
  uint32_t scarce_samples_ = 0;  ///< In a row, with fewer threads than shards.
  uint32_t slow_samples_ = 0;    ///< In a row, in which helpers gained nothing.
  uint32_t rest_ = 0;            ///< The samples to run alone after those.
};

}  // namespace trainyard
