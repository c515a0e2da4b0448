#include "shards/shard_policy.hpp"

#include <algorithm>

namespace trainyard {
namespace {

/// The events that a shard must have in a window to pay for the barrier and the mail. Gaining one needs more
/// than keeping it, also because several shards have shorter windows than one.
constexpr uint64_t events_to_keep_shard = 80;
constexpr uint64_t events_to_gain_shard = 250;

/// Threads are often busy or held up for a moment, so it takes this many samples in a row to give them up.
constexpr uint32_t patience = 4;
constexpr uint32_t most_doublings = 8;

}  // namespace

uint32_t ShardPolicy::judge(const WindowSample& sample, uint32_t shards) {
  // Threads that mostly wait for each other, as on a busy machine, are rested for ever longer.
  if (sample.team_seconds > 0) {
    slow_samples_ = sample.working_seconds < 1.1 * sample.team_seconds ? slow_samples_ + 1 : 0;
    if (slow_samples_ >= patience) rest_ = 2U << std::min(slow_samples_ - patience, most_doublings);
  }
  if (rest_ > 0) {
    --rest_;
    return 1;
  }
  scarce_samples_ = sample.threads < shards ? scarce_samples_ + 1 : 0;
  const uint32_t threads = scarce_samples_ > 0 && scarce_samples_ < patience ? shards : sample.threads;
  const uint64_t per_window = sample.events / std::max<uint64_t>(sample.windows, 1);
  const auto worth =
      std::clamp<uint64_t>(shards, per_window / events_to_gain_shard, per_window / events_to_keep_shard);
  return static_cast<uint32_t>(std::clamp<uint64_t>(worth, 1, threads));
}

}  // namespace trainyard
