#pragma once

#include <optional>

#include "core/stopwatch.hpp"
#include "shards/shard_policy.hpp"
#include "shards/shard_set.hpp"
#include "shards/thread_team.hpp"

namespace trainyard {

/// Runs the shards' windows on as many threads as they are worth, and cuts the network anew as its load
/// shifts. A stint is a run of windows for which it keeps its helpers.
class ShardRunner {
 public:
  /// All must outlive it.
  ShardRunner(const PacketSetup& setup, ShardSet& shards, PacketAccount& account);

  /// Communicators have come.
  void note_change() { has_changed_ = true; }

  /// Call before a window's horizons are worked out, since it may cut the network anew.
  void prepare_window();

  /// Has every shard run a window, up to the horizons. `with_helpers` keeps helpers from window to window,
  /// until the stint ends.
  WindowReport run_window(bool with_helpers);

  /// Whether it has run for long enough to let others have its threads.
  bool is_stint_over() const;

  /// Dismisses the helpers.
  void end_stint();

 private:
  void recruit();
  void judge();

  const PacketSetup& setup_;
  ShardSet& shards_;
  PacketAccount& account_;
  ShardPolicy policy_;
  bool on_trial_ = true;  ///< Until the first judgement it has all the shards that it may, and no helpers.
  bool has_changed_ = false;
  uint32_t wanted_ = 1;       ///< Shards, at the last judgement.
  uint32_t last_wanted_ = 1;  ///< When it last considered a cut; the racks may have been too few.
  uint64_t work_since_loads_ = 0;
  uint64_t lost_work_ = 0;  ///< By not having cut anew.
  WindowSample stint_;      ///< Since the helpers were last dismissed.
  WindowSample sample_;     ///< Since the last judgement, without the stint.
  std::optional<Stopwatch> since_recruiting_;
  ThreadTeam team_;
};

}  // namespace trainyard
