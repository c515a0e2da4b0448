#include "tuning/layout_search.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "collectives/plan_limits.hpp"
#include "experiment/wording.hpp"
#include "transformer/job_setup.hpp"
#include "transformer/layout_check.hpp"
#include "transformer/memory.hpp"
#include "tuning/layout_space.hpp"

namespace trainyard {
namespace {

// Work goes in rounds of fixed sizes, so that what is tried does not depend on the threads.
constexpr size_t splits_per_round = 128;
constexpr size_t first_finalists = 10;
constexpr size_t further_finalists = 4;
constexpr size_t most_finalists = 30;

/// The search goes on to find the rank of a poor layout of the job's own, but only so far.
constexpr size_t most_estimates_for_own = 4000;

/// Uneven stages can make a pipeline's bubble a little smaller than the formula has it.
constexpr double floor_margin = 0.97;

/// A split, and a time that none of its variants beats.
struct Split {
  const LayoutSettings* settings = nullptr;
  Time floor;
};

/// All that decides how long one micro-batch takes in a layer.
auto layer_key(const Layout& layout) {
  return std::tuple(layout.tensor, layout.context, layout.expert, layout.gpus_per_expert(),
                    layout.micro_batch, layout.sequence_parallel);
}

/// The time of one micro-batch through the whole model, if no gradients were sent.
Time pass_time(const LoneTransformer& job, Layout layout) {
  layout.gpus = layout.stage_gpus();
  layout.pipeline = layout.virtual_stages = 1;
  layout.global_batch = layout.data() * layout.micro_batch;
  const IterationFigures figures = job.estimate(layout, {{"overlap_slowdown", 0}});
  Time time = figures.compute;
  for (const Traffic kind : {Traffic::tensor, Traffic::context, Traffic::expert})
    time += figures.exposed[static_cast<size_t>(kind)];
  return time;
}

/// `splits` by their floors: the work of a mean stage, and the bubble of even stages.
std::vector<Split> by_floor(const LoneTransformer& job, const std::vector<LayoutSettings>& splits,
                            ThreadPool& pool) {
  std::map<decltype(layer_key({})), size_t> kinds;
  std::vector<Layout> examples;
  for (const LayoutSettings& split : splits) {
    const Layout layout = layout_of(job.gpus(), split);
    if (kinds.try_emplace(layer_key(layout), examples.size()).second) examples.push_back(layout);
  }
  std::vector<Time> passes(examples.size());
  pool.for_each(examples.size(), [&](size_t kind) { passes[kind] = pass_time(job, examples[kind]); });

  std::vector<Split> sorted;
  for (const LayoutSettings& split : splits) {
    const Layout layout = layout_of(job.gpus(), split);
    const auto stages = static_cast<double>(layout.pipeline);
    const double turns = static_cast<double>(layout.micro_batches()) +
                         (stages - 1) / static_cast<double>(layout.virtual_stages);
    sorted.push_back({&split, passes[kinds.at(layer_key(layout))].scaled(floor_margin * turns / stages)});
  }
  std::ranges::stable_sort(sorted, {}, &Split::floor);
  return sorted;
}

RankedLayout estimated(const LoneTransformer& job, const LayoutSettings& settings) {
  const Layout layout = layout_of(job.gpus(), settings);
  return {settings, layout, job.estimate(layout)};
}

Time estimate_of(const RankedLayout& ranked) {
  return ranked.estimated.full;
}

/// Sorts `layouts`, and keeps the quickest of those that differ only in `sequence` and `expert_tensor`.
void sort_and_thin(std::vector<RankedLayout>& layouts) {
  std::ranges::stable_sort(layouts, {}, estimate_of);
  std::set<std::array<uint64_t, 9>> seen;
  std::vector<RankedLayout> kept;
  for (RankedLayout& ranked : layouts) {
    const Layout& it = ranked.layout;
    if (seen.insert({it.tensor, it.context, it.pipeline, it.virtual_stages, it.expert, it.micro_batch,
                     it.zero, it.shard_group, static_cast<uint64_t>(it.recompute)})
            .second)
      kept.push_back(std::move(ranked));
  }
  layouts = std::move(kept);
}

/// The job's layout as it is written, or else `fault`.
std::optional<RankedLayout> own_layout(const LoneTransformer& job, std::optional<std::string>& fault) {
  LayoutSettings own = job.written().layout;
  own.ignore_memory.reset();
  own.global_batch = kept_settings(job).global_batch;
  fault = job.fault(own);
  try {
    if (!fault) fault = job.why_unplaced(job.in_layout(own));
  } catch (const LayoutError& error) {
    fault = error.what();
  }
  if (fault) return {};
  RankedLayout ranked = estimated(job, own);
  ranked.is_own = true;
  return ranked;
}

/// Drops the splits whose tensor groups the cluster has no room for. Returns a reason, if there were any.
std::optional<std::string> drop_unplaced(const LoneTransformer& job, std::vector<LayoutSettings>& splits) {
  std::map<uint64_t, bool> is_unplaced;
  std::optional<std::string> reason;
  std::erase_if(splits, [&](LayoutSettings split) {
    const auto [entry, is_new] = is_unplaced.try_emplace(layout_of(job.gpus(), split).tensor);
    if (!is_new) return entry->second;
    split.ignore_memory = true;
    const std::optional<std::string> why = job.why_unplaced(job.in_layout(split));
    if (why) reason = why;
    return entry->second = why.has_value();
  });
  return reason;
}

[[noreturn]] void refuse_undivided(const LoneTransformer& job, const std::optional<std::string>& unplaced) {
  if (unplaced) job.field().refuse("no layout can be placed: " + *unplaced);
  job.field().refuse(
      fmt::format("no layout divides this model and a global_batch of {} among {}; without parallelism, {}",
                  grouped(kept_settings(job).global_batch.value_or(1)), counted(job.gpus(), "GPU"),
                  job.fault(kept_settings(job)).value_or("it works") + ". Change 'gpus' or 'global_batch'"));
}

[[noreturn]] void refuse_too_large(const LoneTransformer& job, const std::vector<LayoutSettings>& splits,
                                   ThreadPool& pool) {
  constexpr double gibibyte = 1 << 30;
  std::vector<double> needs(splits.size());
  pool.for_each(splits.size(), [&](size_t index) {
    needs[index] =
        peak_memory(job.model(), layout_of(job.gpus(), leanest_variant(job, splits[index]))).total();
  });
  job.field().refuse(fmt::format(
      "no layout fits on {}: the leanest needs {:.1f} GiB of memory per GPU, and there are {:.1f}; use more "
      "GPUs or shorter sequences",
      counted(job.gpus(), "GPU"), std::ranges::min(needs) / gibibyte,
      static_cast<double>(job.gpu().memory.count) / gibibyte));
}

/// Estimates the variants of `splits` until no further one can be among the `wanted` best, or beat `own`.
/// Returns the time below which none is missing.
Time estimate_best(const LoneTransformer& job, const std::vector<Split>& splits, size_t wanted, Time own,
                   ThreadPool& pool, std::vector<RankedLayout>& found) {
  size_t estimates = 0;
  for (size_t first = 0; first < splits.size(); first += splits_per_round) {
    const Time floor = splits[first].floor;
    if (found.size() >= wanted && estimate_of(found[wanted - 1]) < floor &&
        (own < floor || estimates >= most_estimates_for_own))
      return floor;
    std::vector<std::vector<RankedLayout>> round(std::min(splits_per_round, splits.size() - first));
    pool.for_each(round.size(), [&](size_t index) {
      for (const LayoutSettings& variant : variants_of(job, *splits[first + index].settings))
        round[index].push_back(estimated(job, variant));
    });
    for (const std::vector<RankedLayout>& variants : round) {
      found.insert(found.end(), variants.begin(), variants.end());
      estimates += variants.size();
    }
    sort_and_thin(found);
  }
  return Time::never();
}

void simulate_layout(const LoneTransformer& job, RankedLayout& ranked, ThreadPool& pool) {
  try {
    ranked.simulated = job.simulate(pool, ranked.settings);
  } catch (const PlanTooLarge&) {
    ranked.simulated.reset();  // Its estimate has to do.
  }
}

/// Whether the layout after the first `done` could win, if its simulation were as kind to it as any has been.
bool next_may_win(const std::vector<RankedLayout>& layouts, size_t done) {
  Time best = Time::never();
  double kindest = HUGE_VAL;
  for (const RankedLayout& ranked : std::span(layouts).first(done)) {
    best = std::min(best, ranked.figures().full);
    kindest = std::min(kindest, ranked.figures().full.seconds() / estimate_of(ranked).seconds());
  }
  return estimate_of(layouts[done]).scaled(kindest) < best;
}

/// Simulates the best layouts and the job's own, and sorts the former again.
void hold_final(const LoneTransformer& job, LayoutRanking& ranking, ThreadPool& pool) {
  std::vector<RankedLayout>& layouts = ranking.layouts;
  const size_t most = std::min(most_finalists, layouts.size());
  size_t& done = ranking.finalists;
  while (done == 0 || (done < most && next_may_win(layouts, done))) {
    done = std::min(most, done == 0 ? first_finalists : done + further_finalists);
    std::vector<RankedLayout*> round;
    for (size_t index = 0; index < layouts.size(); ++index)
      if ((index < done || layouts[index].is_own) && !layouts[index].simulated)
        round.push_back(&layouts[index]);
    pool.for_each("simulating the best", round.size(),
                  [&](size_t index) { simulate_layout(job, *round[index], pool); });
  }
  std::ranges::stable_sort(std::span(layouts).first(done), {},
                           [](const RankedLayout& ranked) { return ranked.figures().full; });
}

}  // namespace

LayoutRanking search_layouts(const LoneTransformer& job, size_t wanted, ThreadPool& pool) {
  LayoutRanking ranking;
  std::vector<RankedLayout>& layouts = ranking.layouts;
  const std::optional<RankedLayout> own = own_layout(job, ranking.own_fault);
  std::vector<LayoutSettings> splits = splits_of(job);
  const std::optional<std::string> unplaced = drop_unplaced(job, splits);
  if (splits.empty() && !own) refuse_undivided(job, unplaced);

  const Time complete_below =
      estimate_best(job, by_floor(job, splits, pool), std::max(wanted, most_finalists),
                    own ? estimate_of(*own) : Time(), pool, layouts);
  if (own) {
    std::erase_if(layouts, [&](const RankedLayout& ranked) { return ranked.layout == own->layout; });
    layouts.insert(std::ranges::lower_bound(layouts, estimate_of(*own), {}, estimate_of), *own);
  }
  if (layouts.empty()) refuse_too_large(job, splits, pool);
  ranking.complete = std::ranges::lower_bound(layouts, complete_below, {}, estimate_of) - layouts.begin();
  hold_final(job, ranking, pool);
  return ranking;
}

}  // namespace trainyard
