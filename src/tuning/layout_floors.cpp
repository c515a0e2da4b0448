#include "tuning/layout_floors.hpp"

#include "transformer/job_setup.hpp"

namespace trainyard {
namespace {

/// Uneven stages can make a pipeline's bubble a little smaller than the formula has it.
constexpr double floor_margin = 0.99;

Time pass_time(const LoneTransformer& job, Layout layout) {
  // The fewest GPUs that hold whole groups.
  layout.gpus = std::lcm(layout.tensor * layout.context, layout.expert * layout.gpus_per_expert());
  layout.pipeline = layout.virtual_stages = 1;
  layout.global_batch = layout.data() * layout.micro_batch;
  const IterationFigures figures = job.estimate(layout, {{"overlap_slowdown", 0}});
  Time time = figures.compute;
  for (const Traffic kind : {Traffic::tensor, Traffic::context, Traffic::expert})
    time += figures.exposed[static_cast<size_t>(kind)];
  return time;
}

}  // namespace

LayoutFloors::LayoutFloors(const LoneTransformer& job, const std::vector<LayoutSettings>& splits,
                           TaskPool& pool) {
  std::vector<Layout> examples;
  for (const LayoutSettings& split : splits) {
    Layout layout = layout_of(job.gpus(), split);
    layout.expert_tensor = layout.gpus_per_expert();
    for (const Recompute recompute : {Recompute::none, Recompute::selective, Recompute::full}) {
      layout.recompute = recompute;
      if (passes_.try_emplace(key_of(layout)).second) examples.push_back(layout);
    }
  }
  pool.for_each(examples.size(),
                [&](size_t index) { passes_.at(key_of(examples[index])) = pass_time(job, examples[index]); });
}

Time LayoutFloors::of(const Layout& layout) const {
  const auto stages = static_cast<double>(layout.pipeline);
  const double turns =
      static_cast<double>(layout.micro_batches()) + (stages - 1) / static_cast<double>(layout.virtual_stages);
  return passes_.at(key_of(layout)).scaled(floor_margin * turns / stages);
}

LayoutFloors::Key LayoutFloors::key_of(const Layout& layout) {
  return {layout.tensor,
          layout.context,
          layout.expert,
          layout.gpus_per_expert(),
          layout.micro_batch,
          static_cast<uint64_t>(layout.sequence_parallel),
          static_cast<uint64_t>(layout.recompute)};
}

}  // namespace trainyard
