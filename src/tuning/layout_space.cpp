#include "tuning/layout_space.hpp"

#include <algorithm>
#include <numeric>

#include "core/divisors.hpp"
#include "transformer/job_setup.hpp"

namespace trainyard {
namespace {

/// For each length of a chunk, the count that cuts the model most evenly, with the embedding and the head
/// taken as layers or not.
std::vector<uint64_t> chunk_counts(uint64_t layers, uint64_t pipeline) {
  std::vector<uint64_t> counts = {1};
  const uint64_t blocks = layers + 2;
  for (uint64_t count = 2; pipeline > 1 && pipeline * count <= blocks; ++count)
    if (layers % (pipeline * count) == 0 || blocks / (pipeline * count) != blocks / (pipeline * (count + 1)))
      counts.push_back(count);
  return counts;
}

/// A micro-batch with a factor in common with `context` is left out: dividing both by it gives each GPU the
/// same tokens, and less to send.
std::vector<uint64_t> micro_batches_for(const Layout& layout) {
  std::vector<uint64_t> sizes = divisors_of(layout.global_batch / layout.data());
  std::erase_if(sizes, [&](uint64_t size) { return std::gcd(size, layout.context) > 1; });
  return sizes;
}

ParallelismSettings& parallelism_of(LayoutSettings& layout) {
  return layout.parallelism ? *layout.parallelism : layout.parallelism.emplace();
}

bool divides(const LoneTransformer& job, LayoutSettings layout) {
  layout.ignore_memory = true;
  return !job.fault(layout);
}

/// Replaces each of `layouts` by those that divide among its copies with each of `values(layout)`.
template <class Values, class Set>
void vary(const LoneTransformer& job, std::vector<LayoutSettings>& layouts, Values values, Set set) {
  std::vector<LayoutSettings> varied;
  for (LayoutSettings& layout : layouts) {
    for (const uint64_t value : values(layout_of(job.gpus(), layout))) {
      set(layout, value);
      if (divides(job, layout)) varied.push_back(layout);
    }
  }
  layouts = std::move(varied);
}

/// Each way to deal the GPUs to tensor groups, context groups, stages and replicas.
std::vector<LayoutSettings> grids_of(const LoneTransformer& job) {
  std::vector<LayoutSettings> grids;
  LayoutSettings layout = kept_settings(job);
  ParallelismSettings& split = parallelism_of(layout);
  for (const uint64_t tensor : divisors_of(job.gpus())) {
    for (const uint64_t context : divisors_of(job.gpus() / tensor)) {
      for (const uint64_t pipeline : divisors_of(job.gpus() / tensor / context)) {
        split.tensor = tensor;
        split.context = context;
        split.pipeline = pipeline;
        if (divides(job, layout)) grids.push_back(layout);
      }
    }
  }
  return grids;
}

/// Adds `layout` sharded among all replicas, among the fewest with which it fits, and inside an NVLink
/// domain.
void add_shard_groups(const LoneTransformer& job, LayoutSettings layout, std::vector<LayoutSettings>& found) {
  if (job.fault(layout)) return;
  found.push_back(layout);
  const Layout whole = layout_of(job.gpus(), layout);
  const uint64_t copies = whole.dense_copies().count;
  bool is_first = true;
  for (const uint64_t group : divisors_of(copies)) {
    const bool fills_domain = group * whole.tensor == job.settings().cluster.domain_gpus();
    if (group == 1 || group == copies || !(is_first || fills_domain)) continue;
    parallelism_of(layout).shard_group = group;
    if (job.fault(layout)) continue;
    found.push_back(layout);
    is_first = false;
  }
}

}  // namespace

LayoutSettings kept_settings(const LoneTransformer& job) {
  const LayoutSettings& own = job.written().layout;
  const ParallelismSettings software = own.parallelism.value_or(ParallelismSettings());
  return {.global_batch = layout_of(job.gpus(), own).global_batch,
          .micro_batch = 1,
          .recompute = Recompute::none,
          .parallelism = ParallelismSettings{.overlap_tensor = software.overlap_tensor,
                                             .overlap_expert = software.overlap_expert},
          .precision = own.precision,
          .gradients = own.gradients};
}

std::vector<LayoutSettings> splits_of(const LoneTransformer& job) {
  using Values = std::vector<uint64_t>;
  const Architecture& model = job.model();
  std::vector<LayoutSettings> splits = grids_of(job);
  vary(
      job, splits,
      [](const Layout& layout) {
        return layout.tensor > 1 ? Values{1, 0} : Values{0};
      },
      [](LayoutSettings& layout, uint64_t value) { parallelism_of(layout).sequence = value == 1; });
  vary(
      job, splits, [&](const Layout&) { return divisors_of(std::max<uint64_t>(model.experts(), 1)); },
      [&](LayoutSettings& layout, uint64_t value) {
        parallelism_of(layout).expert = value;
        // At worst, one GPU gets all of its group's tokens.
        if (const auto& imbalance = job.written().layout.expert_imbalance)
          layout.expert_imbalance = std::min(*imbalance, static_cast<double>(value));
      });
  // Experts are cut as the default has it, or not at all.
  vary(
      job, splits,
      [](const Layout& layout) {
        return layout.expert > 1 && layout.gpus_per_expert() > 1 ? Values{0, 1} : Values{0};
      },
      [](LayoutSettings& layout, uint64_t value) {
        parallelism_of(layout).expert_tensor = value == 0 ? std::nullopt : std::optional(value);
      });
  vary(job, splits, micro_batches_for,
       [](LayoutSettings& layout, uint64_t value) { layout.micro_batch = value; });
  vary(
      job, splits, [&](const Layout& layout) { return chunk_counts(model.layers.size(), layout.pipeline); },
      [](LayoutSettings& layout, uint64_t value) { parallelism_of(layout).virtual_stages = value; });
  return splits;
}

LayoutSettings leanest_variant(const LoneTransformer& job, LayoutSettings split) {
  split.recompute = Recompute::full;
  if (layout_of(job.gpus(), split).dense_copies().count > 1) parallelism_of(split).zero = 3;
  return split;
}

std::vector<LayoutSettings> variants_of(const LoneTransformer& job, const LayoutSettings& split) {
  std::vector<LayoutSettings> found;
  const bool has_copies = layout_of(job.gpus(), split).dense_copies().count > 1;
  LayoutSettings layout = split;
  uint64_t& zero = parallelism_of(layout).zero;
  for (const Recompute recompute : {Recompute::none, Recompute::selective, Recompute::full}) {
    layout.recompute = recompute;
    // Up to here, sharding sends no more than plain replicas do.
    const size_t before = found.size();
    for (zero = 0; zero <= (has_copies ? 1 : 0); ++zero)
      if (!job.fault(layout)) found.push_back(layout);
    if (found.size() > before) break;
    for (zero = 2; has_copies && zero <= 3; ++zero) add_shard_groups(job, layout, found);
  }
  return found;
}

}  // namespace trainyard
