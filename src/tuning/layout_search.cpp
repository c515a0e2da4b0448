#include "tuning/layout_search.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "experiment/wording.hpp"
#include "transformer/job_setup.hpp"
#include "transformer/layout_check.hpp"
#include "transformer/memory.hpp"
#include "tuning/finalists.hpp"
#include "tuning/layout_floors.hpp"
#include "tuning/layout_space.hpp"

namespace trainyard {
namespace {

// Work goes in rounds of fixed sizes, so that what is tried does not depend on the threads.
constexpr size_t splits_per_round = 128;

/// So many of the best are always found, whatever is to be shown.
constexpr size_t least_wanted = 30;

// An estimate costs about as much as wiring the job's GPUs and so many more. In that measure, the search
// spends some seconds of one core on layouts beyond those wanted, and up to a minute or so on those.
constexpr double estimate_overhead_in_gpus = 4096;
constexpr double most_work_for_reach = 15e6;
constexpr double most_work = 300e6;

/// The estimates are taken further only if a layout that was passed over could win by more than this share.
constexpr double tolerated_miss = 0.03;

struct Split {
  const LayoutSettings* settings = nullptr;
  Time floor;  ///< None of its variants is quicker.
};

/// Sorts `splits` by their floors. `sequence` saves memory, so a split without it stays only if it is
/// quicker.
std::vector<Split> by_floor(const LoneTransformer& job, const std::vector<LayoutSettings>& splits,
                            const LayoutFloors& floors) {
  std::vector<Split> sorted;
  for (const LayoutSettings& split : splits) {
    Layout layout = layout_of(job.gpus(), split);
    const Time floor = floors.of(layout);
    const bool could_save = layout.tensor > 1 && !std::exchange(layout.sequence_parallel, true);
    if (!could_save || floor < floors.of(layout)) sorted.push_back({&split, floor});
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
  // Plain replicas with a sequence each always divide, so what is wrong with them is wrong with all.
  LayoutSettings plain = kept_settings(job);
  const uint64_t batch = std::exchange(plain.global_batch, job.gpus()).value_or(1);
  plain.ignore_memory = true;
  job.field().refuse(job.fault(plain).value_or(fmt::format(
      "no layout divides this model and a global_batch of {} among {}; change 'gpus' or 'global_batch'",
      grouped(batch), counted(job.gpus(), "GPU"))));
}

[[noreturn]] void refuse_too_large(const LoneTransformer& job, const std::vector<LayoutSettings>& splits,
                                   TaskPool& pool) {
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

/// Estimates the variants of `splits` until no further one can be among the `wanted` best, or beat `reach`.
/// Returns the time below which none is missing.
Time estimate_best(const LoneTransformer& job, const std::vector<LayoutSettings>& splits,
                   const LayoutFloors& floors, size_t wanted, Time reach, TaskPool& pool,
                   std::vector<RankedLayout>& found) {
  const std::vector<Split> sorted = by_floor(job, splits, floors);
  double work = 0;
  Time bar = Time::never();
  for (size_t first = 0; first < sorted.size(); first += splits_per_round) {
    if (found.size() >= wanted)
      bar = std::max(estimate_of(found[wanted - 1]), work < most_work_for_reach ? reach : Time());
    if (sorted[first].floor > bar || work > most_work) return std::min(bar, sorted[first].floor);
    std::vector<std::vector<RankedLayout>> round(std::min(splits_per_round, sorted.size() - first));
    pool.for_each(round.size(), [&](size_t index) {
      for (const LayoutSettings& variant : variants_of(job, *sorted[first + index].settings))
        if (floors.of(layout_of(job.gpus(), variant)) <= bar) round[index].push_back(estimated(job, variant));
    });
    for (const std::vector<RankedLayout>& variants : round) {
      found.insert(found.end(), variants.begin(), variants.end());
      work += static_cast<double>(variants.size()) * (job.gpus() + estimate_overhead_in_gpus);
    }
    sort_and_thin(found);
  }
  return bar;
}

/// Puts `own` in its place, and in that of its twin if the search has found one.
void insert_own(std::vector<RankedLayout>& layouts, const RankedLayout& own) {
  std::erase_if(layouts, [&](const RankedLayout& ranked) { return ranked.layout == own.layout; });
  layouts.insert(std::ranges::lower_bound(layouts, estimate_of(own), {}, estimate_of), own);
}

}  // namespace

LayoutRanking search_layouts(const LoneTransformer& job, size_t wanted, TaskPool& pool) {
  LayoutRanking ranking;
  std::vector<RankedLayout>& layouts = ranking.layouts;
  const std::optional<RankedLayout> own = own_layout(job, ranking.own_fault);
  std::vector<LayoutSettings> splits = splits_of(job);
  const std::optional<std::string> unplaced = drop_unplaced(job, splits);
  if (splits.empty() && !own) refuse_undivided(job, unplaced);

  const LayoutFloors floors(job, splits, pool);
  const auto estimate_up_to = [&](Time reach) {
    layouts.clear();
    const Time complete_to =
        estimate_best(job, splits, floors, std::max(wanted, least_wanted), reach, pool, layouts);
    if (own) insert_own(layouts, *own);
    ranking.complete = std::ranges::upper_bound(layouts, complete_to, {}, estimate_of) - layouts.begin();
    return complete_to;
  };
  const Time complete_to = estimate_up_to(own ? estimate_of(*own) : Time());
  if (layouts.empty()) refuse_too_large(job, splits, pool);

  Finalists finalists(job, pool);
  finalists.simulate_best(layouts);
  // A layout that was passed over may win, if the simulations are that much slower than their estimates.
  if (finalists.best_time().scaled(1 - tolerated_miss) > complete_to) estimate_up_to(finalists.best_time());
  finalists.simulate_rivals(layouts);
  finalists.rank(ranking);
  return ranking;
}

}  // namespace trainyard
