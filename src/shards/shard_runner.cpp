#include "shards/shard_runner.hpp"

#include <algorithm>
#include <thread>
#include <utility>

namespace trainyard {
namespace {

constexpr uint64_t trial_windows = 64;
constexpr uint64_t windows_between_recruiting = 8;

/// A stint has this much work for each shard: a few milliseconds.
constexpr uint64_t work_per_stint = uint64_t{1} << 19;

/// One thread cuts the network while all others wait, and it moves every step and event. So between two cuts
/// there is this much work for each step and shard, which makes them a small part of the run.
constexpr uint64_t work_per_step = 256;

/// A new cut must lighten the busiest shard by this much.
constexpr double least_gain = 0.03;

class FreshThreads final : public ThreadBudget {
 public:
  uint32_t idle() const override { return UINT16_MAX; }
  void run_last(std::function<void()> work) override { std::thread(std::move(work)).detach(); }
} fresh_threads;

WindowReport run_share(std::span<const std::unique_ptr<Shard>> all, const Window& window, uint32_t member,
                       uint32_t members) {
  WindowReport report;
  for (size_t index = member * all.size() / members; index < (member + 1) * all.size() / members; ++index)
    report.add(all[index]->run(window, all.size() > 1));
  return report;
}

}  // namespace

ShardRunner::ShardRunner(const PacketSetup& setup, ShardSet& shards, PacketAccount& account)
    : setup_(setup),
      shards_(shards),
      account_(account),
      team_(
          setup.force_parallel ? fresh_threads : setup.budget,
          [&shards](const Window& window, uint32_t member, uint32_t members) {
            return run_share(shards.shards(), window, member, members);
          },
          [this](double seconds) {
            WallLog& log = shards_.shards().front()->wall_log();
            if (const double now = log.begin(); now >= 0)
              log.add(std::max(now - seconds, 0.0), ActorKind::shard, 0, 0, WallSpan::Activity::waiting);
          }) {}

void ShardRunner::prepare_window() {
  if (on_trial_ && sample_.windows + stint_.windows >= trial_windows) {
    end_stint();
    if (on_trial_) judge();
  }
  const bool wants_all = on_trial_ || setup_.keeps_shards;
  if (std::exchange(has_changed_, false) && wants_all && shards_.cut().shards() < setup_.shards) {
    end_stint();
    const RackCut cut(shards_.take_loads(), setup_.shards);
    if (cut.shards() > shards_.cut().shards()) shards_.recut(cut);
  }
}

void ShardRunner::recruit() {
  const uint32_t members = std::min(shards_.cut().shards(), setup_.threads);
  if (members == 1 || (wanted_ == 1 && !setup_.keeps_shards)) return;
  if (!since_recruiting_) since_recruiting_.emplace();
  team_.recruit(members);
  while (setup_.force_parallel && team_.members() < members) std::this_thread::yield();
}

WindowReport ShardRunner::run_window(bool with_helpers) {
  if ((with_helpers || setup_.force_parallel) && stint_.windows % windows_between_recruiting == 0) recruit();
  const uint32_t threads = team_.members();
  const WindowReport all = team_.run(shards_.begin_window(), threads);
  ++stint_.windows;
  stint_.events += all.events;
  stint_.threads = std::max(stint_.threads, threads);
  account_.parallel_windows += threads > 1 ? 1 : 0;
  account_.critical_events += all.most_events;
  account_.crossings += all.crossings;
  account_.shard_seconds += all.seconds;
  account_.critical_shard_seconds += all.most_seconds;
  stint_.working_seconds += all.seconds;
  return all;
}

bool ShardRunner::is_stint_over() const {
  return stint_.work() >= work_per_stint * shards_.cut().shards();
}

void ShardRunner::end_stint() {
  if (stint_.windows == 0) return;
  if (setup_.threads > 1)
    sample_.threads = std::max({sample_.threads, stint_.threads, team_.members() + setup_.budget.idle()});
  const ThreadTeam::Times times = team_.dismiss();
  if (since_recruiting_ && stint_.threads > 1) {
    sample_.team_seconds += since_recruiting_->seconds();
    sample_.working_seconds += stint_.working_seconds;
  }
  since_recruiting_.reset();
  account_.helper_seconds += times.helping;
  account_.waiting_seconds += times.waiting;
  account_.windows += stint_.windows;
  account_.events += stint_.events;
  sample_.windows += stint_.windows;
  sample_.events += stint_.events;
  work_since_loads_ += std::exchange(stint_, {}).work();
  if (sample_.work() >= work_per_stint || (setup_.force_parallel && sample_.windows >= trial_windows))
    judge();
}

void ShardRunner::judge() {
  const RackCut& present = shards_.cut();
  sample_.threads = std::min(sample_.threads, setup_.threads);
  wanted_ =
      setup_.keeps_shards ? setup_.shards : std::min(policy_.judge(sample_, present.shards()), setup_.shards);
  sample_ = {};
  // Doubling the shards pays at once, and cannot be done often.
  const bool is_due = std::exchange(on_trial_, false) || setup_.force_parallel ||
                      (wanted_ >= 2 * present.shards() && wanted_ > last_wanted_) ||
                      work_since_loads_ >= work_per_step * shards_.network().open_steps() *
                                               std::min(wanted_, present.shards());
  if (!is_due) return;
  last_wanted_ = wanted_;
  if (wanted_ == 1 && present.shards() == 1) return;
  work_since_loads_ = 0;
  const RackLoads loads = shards_.take_loads();
  const RackCut cut(loads, wanted_);
  const double lightening =
      1 - static_cast<double>(cut.heaviest(loads)) / static_cast<double>(present.heaviest(loads));
  if (cut.shards() != present.shards() || lightening > least_gain) shards_.recut(cut);
}

}  // namespace trainyard
