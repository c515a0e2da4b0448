#include "transformer/job_setup.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "experiment/wording.hpp"
#include "transformer/layout_check.hpp"
#include "transformer/recipe.hpp"

namespace trainyard {

GpuFigures gpu_figures(const GpuSettings& gpu, const Field& written) {
  // The default names an A100 and a batch size for the measured models; a transformer brings its own batch.
  const std::string name = gpu.name == GpuSettings().name ? "a100" : gpu.name;
  const Registry<GpuEntry>& known = transformer_gpus();
  const auto built_in = std::ranges::find(known, name, &GpuEntry::name);
  if (built_in == known.end() && !(gpu.tflops && gpu.memory && gpu.memory_bandwidth)) {
    std::vector<std::string> names;
    for (const GpuEntry& entry : known) names.push_back(entry.name);
    written.refuse(
        fmt::format("a transformer needs figures for the GPU {}; choose {}, or give at least "
                    "{{tflops: 312, memory: 80GiB, memory_bandwidth: 2039GB/s}} with your own values",
                    quote(name), listed(names, "or")));
  }
  const GpuFigures base = built_in == known.end() ? GpuFigures() : built_in->figures;
  return {gpu.tflops.value_or(base.tflops),
          gpu.memory.value_or(base.memory),
          gpu.memory_bandwidth.value_or(base.memory_bandwidth),
          gpu.matmul_efficiency.value_or(base.matmul_efficiency),
          gpu.attention_efficiency.value_or(base.attention_efficiency),
          gpu.memory_efficiency.value_or(base.memory_efficiency),
          gpu.layer_overhead.value_or(base.layer_overhead),
          gpu.multiprocessors.value_or(base.multiprocessors),
          gpu.fp8_speedup.value_or(base.fp8_speedup),
          gpu.launch_time.value_or(base.launch_time),
          gpu.update_overhead.value_or(base.update_overhead),
          gpu.overlap_slowdown.value_or(base.overlap_slowdown),
          gpu.tensor_overhead.value_or(base.tensor_overhead)};
}

Layout layout_of(uint64_t gpus, const LayoutSettings& settings) {
  const ParallelismSettings split = settings.parallelism.value_or(ParallelismSettings());
  Layout layout{.gpus = gpus,
                .micro_batch = settings.micro_batch.value_or(1),
                .tensor = split.tensor,
                .pipeline = split.pipeline,
                .virtual_stages = split.virtual_stages,
                .expert = split.expert,
                .zero = split.zero,
                .sequence_parallel = split.sequence,
                .recompute = settings.recompute.value_or(Recompute::none),
                .ignore_memory = settings.ignore_memory.value_or(false),
                .context = split.context,
                .shard_group = split.shard_group.value_or(0),
                .expert_tensor = split.expert_tensor.value_or(0),
                .overlap_tensor = split.overlap_tensor,
                .overlap_expert = split.overlap_expert,
                .precision = settings.precision.value_or(Precision::bf16),
                .gradients = settings.gradients.value_or(GradientType::bf16),
                .expert_imbalance = settings.expert_imbalance.value_or(1),
                .layers_per_stage = split.layers_per_stage.value_or(std::vector<uint64_t>())};
  layout.global_batch = settings.global_batch.value_or(std::max<uint64_t>(layout.data(), 1) *
                                                       layout.pipeline * layout.micro_batch);
  return layout;
}

std::shared_ptr<const Recipe> set_up_transformer_job(const Architecture& model, const GpuFigures& gpu,
                                                     uint32_t gpus, const LayoutSettings& layout,
                                                     const Settings& settings, const Field& job) {
  const Layout whole = layout_of(gpus, layout);
  check_layout(model, whole, gpu, settings.cluster, job.key(), job.place());
  if (const auto data = layout.parallelism ? layout.parallelism->data : std::nullopt;
      data && *data != whole.data())
    throw LayoutError(
        job.place(),
        fmt::format("{}: {} GPUs leave {} replicas, not {}. The nearest that works: parallelism.data: {}",
                    job.key(), gpus, whole.data(), *data, whole.data()));
  if (whole.expert_imbalance > 1 && model.experts() == 0)
    throw LayoutError(job.place(),
                      fmt::format("{}: expert_imbalance needs a model with experts. Remove it", job.key()));
  if (whole.expert_imbalance > static_cast<double>(whole.expert))
    throw LayoutError(
        job.place(),
        fmt::format("{}: with expert {}, no GPU can get {} times the mean of its group's tokens. "
                    "Lower expert_imbalance to {} or less, or raise parallelism.expert",
                    job.key(), whole.expert, whole.expert_imbalance, whole.expert));
  return transformer_recipe(model, whole, gpu, settings);
}

}  // namespace trainyard
