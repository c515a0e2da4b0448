#include "transformer/compute_model.hpp"

#include <algorithm>

#include "transformer/local_shape.hpp"

namespace trainyard {
namespace {

/// Fused attention's backward has five products to the forward's two, and a pass to prepare and to convert.
constexpr double fused_attention_backward = 2.75;

/// Unfused attention moves each score through the products, the softmax and the dropout with its mask.
constexpr double score_bytes_forward = 13;
constexpr double score_bytes_backward = 19;

/// The loss widens each logit to 32 bits, and passes over it for the maximum, the exponent and the sum.
constexpr double moved_logit_bytes = 10;

/// Adam reads a 16-bit gradient twice, reads and writes three 32-bit values, and writes the 16-bit weight.
constexpr double update_bytes = 30;

double memory_seconds(double bytes, const GpuFigures& gpu) {
  return bytes * 8 / (gpu.memory_bandwidth.bits_per_second * gpu.memory_efficiency);
}

/// Adds up the kernels of one part. Unless told otherwise, backward takes twice as long as forward.
class Tally {
 public:
  explicit Tally(const GpuFigures& gpu) : gpu_(gpu) {}

  /// `rows` vectors, each multiplied by one of `matrices` matrices of `from` by `to`.
  void product(double rows, double from, double to, double matrices = 1) {
    multiply(2 * rows * from * to);
    move_values(rows * (from + to) + matrices * from * to);
  }

  void multiply(double flops) {
    flops_ += flops;
    spend(flops / (gpu_.peak_flops() * gpu_.matmul_efficiency));
  }

  void attend(double flops) {
    flops_ += flops;
    spend(flops / (gpu_.peak_flops() * gpu_.attention_efficiency), fused_attention_backward);
  }

  void move_values(double count) { move_bytes(count * bytes_per_value); }
  void move_bytes(double bytes, double backward_ratio = 2) {
    spend(memory_seconds(bytes, gpu_), backward_ratio);
  }

  /// What both halves of a layer have: a norm (a read, a write), a residual addition (two reads, a write) and
  /// half of the overhead.
  void surround(const LocalShape& shape) {
    move_values(5 * shape.residual);
    spend(gpu_.layer_overhead.seconds() / 2);
  }

  PartCost cost() const { return {Time::from_seconds(forward_), Time::from_seconds(backward_), flops_}; }

 private:
  void spend(double seconds, double backward_ratio = 2) {
    forward_ += seconds;
    backward_ += seconds * backward_ratio;
  }

  const GpuFigures& gpu_;
  double forward_ = 0;
  double backward_ = 0;
  double flops_ = 0;
};

/// The mean number of tokens that a token attends to.
double causal_reach(const Architecture& model, double sequence) {
  const double window =
      model.sliding_window > 0 ? std::min(static_cast<double>(model.sliding_window), sequence) : sequence;
  return window * (1 - window / (2 * sequence));
}

PartCost attention_cost(const Architecture& model, const LocalShape& shape, Tally tally) {
  tally.surround(shape);
  tally.product(shape.tokens, shape.hidden, shape.query + 2 * shape.kv);
  if (model.learned_positions == 0)
    tally.move_values(2 * shape.tokens * (shape.query + shape.kv));  // rotation
  tally.move_values(2 * shape.tokens *
                    (shape.query + shape.kv));  // queries, keys and values in, the result out
  if (model.flash_attention) {
    tally.attend(4 * shape.tokens * causal_reach(model, shape.sequence) * shape.query);
  } else {
    tally.multiply(4 * shape.tokens * shape.sequence * shape.query);
    tally.move_bytes(shape.scores * score_bytes_forward, score_bytes_backward / score_bytes_forward);
  }
  tally.product(shape.tokens, shape.query, shape.hidden);
  return tally.cost();
}

PartCost mlp_cost(const Architecture& model, const Layout& layout, const LocalShape& shape, Tally tally) {
  tally.surround(shape);
  double matrices = 1;
  if (model.experts > 0) {
    const auto experts = static_cast<double>(model.experts);
    matrices = experts / static_cast<double>(layout.expert);
    tally.product(shape.tokens / shape.tensor, shape.hidden, experts);
    tally.move_values(4 * shape.routed_tokens * shape.hidden);  // sorting by expert, and back
  }
  tally.product(shape.routed_tokens, shape.hidden, shape.mlp * (model.gated_mlp ? 2 : 1), matrices);
  tally.move_values(shape.routed_tokens * shape.mlp * (model.gated_mlp ? 5 : 2));  // the activation, the gate
  tally.product(shape.routed_tokens, shape.mlp, shape.hidden, matrices);
  return tally.cost();
}

}  // namespace

PartCosts part_costs(const Architecture& model, const Layout& layout, const GpuFigures& gpu) {
  const LocalShape shape(model, layout);
  Tally embedding(gpu);
  embedding.move_values(2 * shape.tokens * shape.hidden);
  Tally head(gpu);
  head.move_values(2 * shape.residual);
  head.product(shape.tokens, shape.hidden, shape.vocabulary);
  head.move_bytes(shape.tokens * shape.vocabulary * moved_logit_bytes);
  return {embedding.cost(), attention_cost(model, shape, Tally(gpu)),
          mlp_cost(model, layout, shape, Tally(gpu)), head.cost()};
}

Time update_time(double parameters, const GpuFigures& gpu) {
  return Time::from_seconds(memory_seconds(parameters * update_bytes, gpu));
}

}  // namespace trainyard
