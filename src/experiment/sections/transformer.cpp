#include <filesystem>

#include "experiment/limits.hpp"
#include "experiment/sections/sections.hpp"
#include "experiment/wording.hpp"

namespace trainyard {
namespace {

constexpr uint64_t max_batch = 1 << 24;
constexpr uint64_t max_sequence = 1 << 24;

Shape either(std::string description, std::vector<Shape> parts) {
  Shape shape{Shape::Kind::either, std::move(description)};
  shape.parts = std::move(parts);
  return shape;
}

Type<TransformerConfig> config_type() {
  const Type<FilePath> path = file_path();
  const Type<Field> keys = anything("a map of its keys");
  const Shape shape =
      either("the path of a `config.json`, a map of its keys, or a built-in shape", {path.shape, keys.shape});
  return {shape,
          [](const Field& field, TransformerConfig& config) {
            if (field.value().is_map()) {
              config.keys = field;
              return;
            }
            config.file = field.file();
            const std::string& written = field.value().text();
            std::error_code is_absent;
            if (written.find_first_of("./") == std::string::npos &&
                !std::filesystem::is_regular_file(config.file->path, is_absent))
              config.shape = written;
          },
          [path](const TransformerConfig& config) {
            return config.shape  ? text().write(*config.shape)
                   : config.file ? path.write(*config.file)
                                 : config.keys.value();
          }};
}

Type<Recompute> recompute_type() {
  const Type<std::string> word = one_of({"selective"});
  const Shape shape = either("true, false or selective", {flag().shape, word.shape});
  return {shape,
          [shape](const Field& field, Recompute& recompute) {
            recompute = Recompute::selective;
            if (lower_case(field.text(shape.description)) == "selective") return;
            bool is_full = false;
            try {
              flag().read(field, is_full);
            } catch (const InputError&) {
              field.refuse_as_not(shape.description);
            }
            recompute = is_full ? Recompute::full : Recompute::none;
          },
          [word](const Recompute& recompute) {
            return recompute == Recompute::selective ? word.write("selective")
                                                     : flag().write(recompute == Recompute::full);
          }};
}

Type<ParallelismSettings> parallelism_type() {
  using S = ParallelismSettings;
  const Type<uint64_t> width = whole64(1, limits::gpus);
  return Section<S>()
      .key("tensor", &S::tensor, width, "The GPUs that share each layer.")
      .key("pipeline", &S::pipeline, width, "The stages that the layers are dealt to.")
      .key("virtual_stages", &S::virtual_stages, width,
           "The chunks of layers in each stage; above 1, they interleave.")
      .key("layers_per_stage", &S::layers_per_stage, list_of(whole64(0, limits::layers), 1, limits::layers),
           "The layers of each stage, first to last; with virtual stages, of each chunk.")
      .otherwise("as even as can be, with the fewest on the first and the last")
      .key("context", &S::context, width, "The tensor groups that share each sequence.")
      .key("expert", &S::expert, width, "The parts that a layer's experts are dealt into.")
      .key("expert_tensor", &S::expert_tensor, width, "The GPUs that share each expert; it divides `tensor`.")
      .otherwise("`tensor`, or less if `expert` needs the GPUs")
      .key("zero", &S::zero, whole64(0, 3),
           "Replicas shard the optimizer from 1, gradients from 2, and weights at 3.")
      .key("shard_group", &S::shard_group, width,
           "Hybrid sharding: `zero` shards among so many replicas, and the groups all-reduce their shards.")
      .otherwise("all replicas")
      .key("overlap_tensor", &S::overlap_tensor, flag(),
           "Tensor collectives run beside their matrix products.")
      .key("overlap_expert", &S::overlap_expert, flag(), "All-to-alls run beside other tokens' compute.")
      .key("sequence", &S::sequence, flag(), "A tensor group also splits the norms and residuals, by token.")
      .key("data", &S::data, width, "The replicas. Only checked against the other keys.")
      .otherwise("what is left of `gpus`")
      .type();
}

Type<GpuSettings> gpu_figures_type() {
  using S = GpuSettings;
  const Type<double> share = real(0.001, 1);
  return Section<S>()
      .key("name", &S::name, text(), "Of a built-in GPU, whose figures are then the defaults; or a label.")
      .otherwise("`custom`")
      .key("tflops", &S::tflops, real(0.001, 1e6), "The peak of dense 16-bit matrix products, in TFLOP/s.")
      .key("memory", &S::memory, byte_size(), "Its capacity.")
      .key("memory_bandwidth", &S::memory_bandwidth, bandwidth(), "Its peak.")
      .key("matmul_efficiency", &S::matmul_efficiency, share,
           "The share of `tflops` that large products reach.")
      .otherwise("0.7")
      .key("attention_efficiency", &S::attention_efficiency, share, "The share that fused attention reaches.")
      .otherwise("0.57")
      .key("memory_efficiency", &S::memory_efficiency, share,
           "The share of `memory_bandwidth` that kernels reach.")
      .otherwise("0.9")
      .key("layer_overhead", &S::layer_overhead, time_span(Time(), Time::s(1)),
           "Added to each layer's forward, and twice to its backward.")
      .otherwise("17us")
      .key("multiprocessors", &S::multiprocessors, whole32(1, 1 << 16),
           "Its streaming multiprocessors or compute units, which small kernels cannot fill.")
      .otherwise("a kernel's shape does not matter")
      .key("fp8_speedup", &S::fp8_speedup, real(0.1, 100),
           "How many times as fast large products are in FP8.")
      .otherwise("1.6")
      .key("launch_time", &S::launch_time, time_span(Time(), Time::s(1)),
           "What the host needs to launch a layer's forward, which is never shorter.")
      .otherwise("0")
      .key("update_overhead", &S::update_overhead, time_span(Time(), Time::s(3600)),
           "Added to the update for each layer of a stage. One of under 25 million parameters adds less.")
      .otherwise("0")
      .key("overlap_slowdown", &S::overlap_slowdown, real(0, 0.99),
           "The share of its speed that compute loses while a collective runs beside it.")
      .otherwise("0")
      .key("tensor_overhead", &S::tensor_overhead, time_span(Time(), Time::s(1)),
           "What a reduction in a tensor group waits for each of the other GPUs.")
      .otherwise("0")
      .type();
}

}  // namespace

Type<GpuSettings> gpu_type() {
  const Type<std::string> name = text();
  const Type<GpuSettings> figures = gpu_figures_type();
  return {either("a name, or a map of figures", {name.shape, figures.shape}),
          [name, figures](const Field& field, GpuSettings& gpu) {
            if (!field.value().is_map()) return name.read(field, gpu.name);
            gpu.name = "custom";
            figures.read(field, gpu);
          },
          [name, figures](const GpuSettings& gpu) {
            Value written = figures.write(gpu);
            return written.entries().size() > 1 ? written : name.write(gpu.name);
          }};
}

Section<TransformerSettings> transformer_section() {
  using S = TransformerSettings;
  return Section<S>()
      .key("transformer", &S::config, config_type(), "A transformer, as Hugging Face describes it.")
      .key("sequence_length", &S::sequence_length, whole64(1, max_sequence),
           "A transformer's tokens per sequence.")
      .otherwise("the most positions that its config names, or 2048")
      .key("flash_attention", &S::flash_attention, flag(),
           "A transformer's attention is one fused, causal kernel.")
      .otherwise("true");
}

Section<LayoutSettings> layout_section() {
  using S = LayoutSettings;
  return Section<S>()
      .key("global_batch", &S::global_batch, whole64(1, max_batch),
           "For a transformer: the sequences of one iteration.")
      .otherwise("a micro-batch for each stage of each replica")
      .key("micro_batch", &S::micro_batch, whole64(1, max_batch),
           "For a transformer: the sequences of one pass.")
      .otherwise("1")
      .key("recompute", &S::recompute, recompute_type(),
           "For a transformer: keep only each layer's input, and run its forward again. `selective` repeats "
           "only attention and the cheapest kernels.")
      .otherwise("false")
      .key("precision", &S::precision, choice<Precision>({"bf16", "fp8"}),
           "For a transformer: the numbers that its layers' matrix products use.")
      .otherwise("bf16")
      .key("gradients", &S::gradients, choice<GradientType>({"bf16", "fp32"}),
           "For a transformer: the numbers in which gradients are held and sent.")
      .otherwise("bf16")
      .key("expert_imbalance", &S::expert_imbalance, real(1, 1000),
           "For a transformer: the tokens of the busiest GPU of an expert group, over the mean.")
      .otherwise("1")
      .key("ignore_memory", &S::ignore_memory, flag(),
           "For a transformer: run a layout that does not fit in memory.")
      .otherwise("false")
      .key("parallelism", &S::parallelism, parallelism_type(),
           "For a transformer: how it is split among the GPUs.");
}

}  // namespace trainyard
