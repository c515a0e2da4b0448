#include "transformer/compute_model.hpp"

#include <algorithm>
#include <cmath>

namespace trainyard {
namespace {

/// Fused attention's backward has five products to the forward's two, and a pass to prepare and to convert.
constexpr double fused_attention_backward = 2.75;

/// Fused attention works in tiles, and so as if each token saw this many more.
constexpr double attention_ramp = 128;

/// The softmax costs as much as this many more dimensions in each head would.
constexpr double softmax_dimensions = 20;
constexpr double usual_head_size = 128;

/// Unfused attention moves each score through the products, the softmax and the dropout with its mask.
constexpr double score_bytes_forward = 13;
constexpr double score_bytes_backward = 19;

/// The loss widens each logit to 32 bits, and passes over it for the maximum, the exponent and the sum.
constexpr double moved_logit_bytes = 10;

/// Adam reads a 16-bit gradient twice, reads and writes three 32-bit values, and writes the 16-bit weight.
constexpr double update_bytes = 30;

/// A multiprocessor computes one tile of a product at a time, and on average some idle through a part of the
/// last wave of tiles. Libraries split a product that is deeper than `deepest_tile`.
constexpr double tile_values = 128 * 256;
constexpr double idle_waves = 0.35;
constexpr double deepest_tile = 4096;

/// Each of a GPU's experts is a product of its own, with this many rows of padding on average.
constexpr double expert_padding = 96;

/// Finding a value's scale and casting it to FP8 moves this much more than the narrow operand saves.
constexpr double cast_bytes = 1;

/// Sorting a token's values by expert, and back, reads and writes each this often.
constexpr double sorting_passes = 4;

/// A layer with routed experts launches this many times the kernels of a dense one.
constexpr double expert_launches = 2.5;

/// The runs in which `update_overhead` shows have no smaller layers, so those pay only in proportion.
constexpr double usual_layer_parameters = 25e6;

double memory_seconds(double bytes, const GpuFigures& gpu) {
  return bytes * 8 / (gpu.memory_bandwidth.bits_per_second * gpu.memory_efficiency);
}

/// The values that an MLP's activation, and its gate, read and write.
double activation_values(const MlpShape& mlp, double rows, double width) {
  return rows * width * (mlp.is_gated ? 5 : 2);
}

/// Adds up the kernels of one part. Unless told otherwise, backward takes twice as long as forward.
class Tally {
 public:
  Tally(const GpuFigures& gpu, const Layout& layout, Precision precision)
      : gpu_(gpu),
        is_fp8_(precision == Precision::fp8),
        widens_gradients_(layout.gradients == GradientType::fp32) {}

  /// `rows` vectors, each multiplied by one of `matrices` matrices of `from` by `to`.
  void product(double rows, double from, double to, double matrices = 1) {
    const double before = forward_;
    const double rate = gpu_.peak_flops() * gpu_.matmul_efficiency * (is_fp8_ ? gpu_.fp8_speedup : 1);
    const double padding = gpu_.multiprocessors > 0 ? (matrices - 1) * expert_padding : 0;
    flops_ += 2 * rows * from * to;
    spend(2 * (rows + padding) * from * to / rate);
    forward_ += idle_flops(from) / rate;
    backward_ += (idle_flops(to) + idle_flops(rows / matrices)) / rate;

    const double weights = matrices * from * to;
    move_values(rows * (from + to) + weights);
    if (is_fp8_) {
      forward_ += memory_seconds(rows * from * cast_bytes, gpu_);
      backward_ += memory_seconds(rows * to * cast_bytes, gpu_);
    }
    // A 32-bit sum is read and written, where a 16-bit gradient is only written.
    if (widens_gradients_) backward_ += memory_seconds(weights * (8 - bytes_per_value), gpu_);
    products_ += forward_ - before;
  }

  void mlp(const MlpShape& shape, double rows, double hidden, double width, double matrices = 1) {
    product(rows, hidden, width * (shape.is_gated ? 2 : 1), matrices);
    move_values(activation_values(shape, rows, width));
    product(rows, width, hidden, matrices);
  }

  /// `effort` is the time that the FLOPs take, as a multiple of their time at the peak.
  void compute(double flops, double effort, double backward_ratio = 2) {
    flops_ += flops;
    spend(flops * effort / gpu_.peak_flops(), backward_ratio);
  }

  void move_values(double count) { move_bytes(count * bytes_per_value); }
  void move_bytes(double bytes, double backward_ratio = 2) {
    spend(memory_seconds(bytes, gpu_), backward_ratio);
  }

  /// What both halves of a layer have: half of its norms (a read and a write each), a residual addition (two
  /// reads, a write) and half of the overhead.
  void surround(const LayerShape& layer, const LocalShape& shape) {
    move_values(static_cast<double>(layer.norms + 3) * shape.residual);
    spend(gpu_.layer_overhead.seconds() / 2);
  }

  PartCost cost() const {
    return {Time::from_seconds(forward_), Time::from_seconds(backward_), Time::from_seconds(products_),
            flops_};
  }

 private:
  double idle_flops(double depth) const {
    return idle_waves * gpu_.multiprocessors * 2 * tile_values * std::min(depth, deepest_tile);
  }

  void spend(double seconds, double backward_ratio = 2) {
    forward_ += seconds;
    backward_ += seconds * backward_ratio;
  }

  const GpuFigures& gpu_;
  bool is_fp8_;
  bool widens_gradients_;
  double forward_ = 0;
  double backward_ = 0;
  double products_ = 0;
  double flops_ = 0;
};

/// The mean number of tokens that a token attends to.
double causal_reach(const AttentionShape& attention, double sequence) {
  const double window =
      attention.window > 0 ? std::min(static_cast<double>(attention.window), sequence) : sequence;
  if (!attention.is_chunked) return window * (1 - window / (2 * sequence));
  const double last_chunk = std::fmod(sequence, window);
  return ((sequence - last_chunk) * window + last_chunk * last_chunk) / (2 * sequence);
}

}  // namespace

PartCost ComputeModel::embedding() const {
  Tally tally(gpu_, layout_, Precision::bf16);
  tally.move_values(2 * shape_.tokens * shape_.hidden);
  return tally.cost();
}

PartCost ComputeModel::head() const {
  Tally tally(gpu_, layout_, Precision::bf16);
  tally.move_values(2 * shape_.residual);
  tally.product(shape_.tokens, shape_.hidden, shape_.vocabulary);
  tally.move_bytes(shape_.tokens * shape_.vocabulary * moved_logit_bytes);
  return tally.cost();
}

LayerCost ComputeModel::layer(const LayerShape& layer) const {
  const MlpShape& shape = layer.mlp;
  const double cheap_values = 2 * static_cast<double>(layer.norms) * shape_.residual +
                              activation_values(shape, shape_.tokens, shape_.split(shape.width)) +
                              activation_values(shape, shape_.routed(shape), shape_.expert_width(shape));
  return {projections(layer),
          core(layer.attention),
          mlp(layer),
          experts(shape),
          Time::from_seconds(memory_seconds(cheap_values * bytes_per_value, gpu_)),
          gpu_.launch_time.scaled(shape.experts > 0 ? expert_launches : 1)};
}

Time ComputeModel::update(const Block& block) const {
  const double parameters = parameters_per_gpu(block, layout_, layout_.zero >= 1);
  const double bytes = update_bytes + 2 * (layout_.gradient_bytes() - bytes_per_value);
  const Time kernels = Time::from_seconds(memory_seconds(parameters * bytes, gpu_));
  if (block.kind != Block::Kind::layer) return kernels;
  const LayerShape& layer = model_.layers[block.number - 1];
  const auto whole =
      static_cast<double>(layer.dense_parameters(model_.hidden) + layer.expert_parameters(model_.hidden));
  return kernels + gpu_.update_overhead.scaled(std::min(whole / usual_layer_parameters, 1.0));
}

PartCost ComputeModel::projections(const LayerShape& layer) const {
  const AttentionShape& attention = layer.attention;
  const double tokens = shape_.tokens;
  const double queries = shape_.split(attention.query_width());
  const double keys = shape_.split(attention.key_width());
  const double values = shape_.split(attention.value_width());
  Tally tally(gpu_, layout_, layout_.precision);
  tally.surround(layer, shape_);
  if (attention.kv_rank == 0) {
    tally.product(tokens, shape_.hidden, queries + keys + values);
  } else {
    const auto query_rank = static_cast<double>(attention.query_rank);
    const auto kv_rank = static_cast<double>(attention.kv_rank);
    const double shared_keys = shape_.split(attention.kv_heads * attention.shared_key_size);
    tally.product(tokens / shape_.tensor, shape_.hidden,
                  query_rank + kv_rank + static_cast<double>(attention.shared_key_size));
    tally.product(tokens, query_rank > 0 ? query_rank : shape_.hidden, queries);
    tally.product(tokens, kv_rank, keys - shared_keys + values);
  }
  if (model_.learned_positions == 0) tally.move_values(2 * tokens * (queries + keys));  // rotation
  tally.product(tokens, shape_.split(attention.output_width()), shape_.hidden);
  return tally.cost();
}

PartCost ComputeModel::core(const AttentionShape& attention) const {
  const double flops_per_pair = 2 * shape_.split(attention.query_width() + attention.output_width());
  Tally tally(gpu_, layout_, Precision::bf16);
  tally.move_values(shape_.attention_values(attention));
  if (!model_.flash_attention) {
    tally.compute(shape_.tokens * shape_.sequence * flops_per_pair, 1 / gpu_.matmul_efficiency);
    tally.move_bytes(shape_.scores(attention) * score_bytes_forward,
                     score_bytes_backward / score_bytes_forward);
    return tally.cost();
  }
  const double reach = causal_reach(attention, shape_.sequence);
  double effort = 1 / gpu_.attention_efficiency;
  if (gpu_.multiprocessors > 0) {
    const double head_size = std::min(static_cast<double>(attention.value_size), usual_head_size);
    effort *= (1 + attention_ramp / reach) * (1 + softmax_dimensions / head_size) /
              (1 + softmax_dimensions / usual_head_size);
  }
  tally.compute(shape_.tokens * reach * flops_per_pair, effort, fused_attention_backward);
  return tally.cost();
}

PartCost ComputeModel::mlp(const LayerShape& layer) const {
  const MlpShape& mlp = layer.mlp;
  Tally tally(gpu_, layout_, layout_.precision);
  tally.surround(layer, shape_);
  if (mlp.experts > 0) {
    tally.product(shape_.tokens / shape_.tensor, shape_.hidden, static_cast<double>(mlp.experts));
    tally.move_values(sorting_passes * shape_.routed(mlp) * shape_.hidden);
  }
  if (mlp.width > 0) tally.mlp(mlp, shape_.tokens, shape_.hidden, shape_.split(mlp.width));
  return tally.cost();
}

/// The group waits for its busiest GPU, but only the mean is the model's work.
PartCost ComputeModel::experts(const MlpShape& mlp) const {
  if (mlp.experts == 0) return {};
  Tally tally(gpu_, layout_, layout_.precision);
  tally.mlp(mlp, shape_.routed(mlp) * shape_.imbalance, shape_.hidden, shape_.expert_width(mlp),
            static_cast<double>(mlp.experts) / static_cast<double>(layout_.expert));
  PartCost cost = tally.cost();
  cost.forward_flops /= shape_.imbalance;
  return cost;
}

}  // namespace trainyard
