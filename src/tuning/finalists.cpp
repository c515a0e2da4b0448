#include "tuning/finalists.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "collectives/plan_limits.hpp"

namespace trainyard {
namespace {

// A simulation's cost grows with the job, so a round of a large one has fewer layouts.
constexpr size_t simulated_gpus_per_round = 32'768;
constexpr size_t most_per_round = 10;
constexpr int rounds_of_rivals = 2;

/// Jitter alone makes a simulation slower than its estimate by about this share.
constexpr double least_win = 0.01;

/// Layouts that are alike in this load the links between racks alike.
auto traffic_pattern(const Layout& layout) {
  return std::tuple(layout.pipeline, layout.virtual_stages > 1, layout.zero >= 2, layout.shard_group > 0,
                    layout.expert);
}

/// More would take a simulation many seconds, and the layout keeps its estimate.
constexpr double most_layer_passes = 2e7;

/// Of all its processes, in an iteration.
double layer_passes(const LoneTransformer& job, const Layout& layout) {
  const uint64_t processes_per_stage = divide_up(layout.stage_gpus(), job.settings().cluster.gpus_per_worker);
  return static_cast<double>(processes_per_stage * layout.micro_batches()) *
         static_cast<double>(job.model().layers.size());
}

Time time_of(const RankedLayout& ranked) {
  return ranked.figures().full;
}

}  // namespace

Finalists::Finalists(const LoneTransformer& job, TaskPool& pool)
    : job_(job),
      pool_(pool),
      per_round_(std::clamp<size_t>(simulated_gpus_per_round / job.gpus(), 2, most_per_round)) {}

void Finalists::simulate_best(const std::vector<RankedLayout>& layouts) {
  std::vector<RankedLayout> round;
  for (const RankedLayout& ranked : layouts)
    if (round.size() < per_round_ || ranked.is_own) round.push_back(ranked);
  own_is_extra_ = round.size() > per_round_;
  simulate(std::move(round));
}

void Finalists::simulate_rivals(const std::vector<RankedLayout>& layouts) {
  for (int round = 0; round < rounds_of_rivals; ++round) simulate(rivals(layouts));
}

Time Finalists::best_time() const {
  return time_of(*std::ranges::min_element(simulated_, {}, time_of));
}

void Finalists::rank(LayoutRanking& ranking) const {
  Time slowest;
  for (const RankedLayout& ranked : simulated_)
    if (!(ranked.is_own && own_is_extra_)) slowest = std::max(slowest, time_of(ranked));
  for (RankedLayout& ranked : ranking.layouts)
    if (const RankedLayout* known = find(ranked.layout)) ranked.simulated = known->simulated;
  const auto others =
      std::stable_partition(ranking.layouts.begin(), ranking.layouts.end(), [&](const RankedLayout& ranked) {
        return find(ranked.layout) != nullptr && time_of(ranked) <= slowest;
      });
  std::ranges::stable_sort(ranking.layouts.begin(), others, {}, time_of);
  ranking.finalists = std::count_if(ranking.layouts.begin(), others,
                                    [](const RankedLayout& ranked) { return ranked.simulated.has_value(); });
}

void Finalists::simulate(std::vector<RankedLayout> round) {
  pool_.for_each("simulating the best", round.size(), [&](size_t index) {
    RankedLayout& ranked = round[index];
    if (layer_passes(job_, ranked.layout) > most_layer_passes) return;
    try {
      ranked.simulated = job_.simulate(pool_, ranked.settings);
    } catch (const PlanTooLarge&) {
      ranked.simulated.reset();  // Its estimate has to do.
    }
  });
  simulated_.insert(simulated_.end(), round.begin(), round.end());
}

/// The first layout of each pattern, if it would win with the least delay that its pattern has met so far.
std::vector<RankedLayout> Finalists::rivals(const std::vector<RankedLayout>& layouts) const {
  using Pattern = decltype(traffic_pattern({}));
  std::map<Pattern, double> ratios;
  for (const RankedLayout& ranked : simulated_) {
    const double ratio = time_of(ranked).seconds() / ranked.estimated.full.seconds();
    double& least = ratios.try_emplace(traffic_pattern(ranked.layout), ratio).first->second;
    least = std::min(least, ratio);
  }
  const Time bar = best_time().scaled(1 - least_win);
  std::set<Pattern> taken;
  std::vector<RankedLayout> round;
  for (const RankedLayout& ranked : layouts) {
    const Pattern pattern = traffic_pattern(ranked.layout);
    const double ratio = ratios.contains(pattern) ? ratios.at(pattern) : 1;
    if (round.size() < per_round_ && ranked.estimated.full.scaled(ratio) < bar &&
        find(ranked.layout) == nullptr && taken.insert(pattern).second)
      round.push_back(ranked);
  }
  return round;
}

const RankedLayout* Finalists::find(const Layout& layout) const {
  const auto found = std::ranges::find(simulated_, layout, &RankedLayout::layout);
  return found == simulated_.end() ? nullptr : &*found;
}

}  // namespace trainyard
