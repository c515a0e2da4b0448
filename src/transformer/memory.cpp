#include "transformer/memory.hpp"

#include <algorithm>

#include "transformer/local_shape.hpp"
#include "transformer/schedule.hpp"

namespace trainyard {
namespace {

/// A 32-bit copy of the weight, and Adam's two moments.
constexpr double optimizer_bytes = 12;

/// A logit is held in 16 bits, and in 32 for the loss.
constexpr double held_logit_bytes = 6;

/// What one layer's backward needs of its forward. For GPT this is Korthikanti et al.'s (2022) count,
/// tokens × hidden × (10 + 24 / tensor + 5 × heads × sequence / (hidden × tensor)).
struct LayerActivations {
  double whole = 0;
  double cheap = 0;  ///< What selective recomputation makes again.
};

LayerActivations layer_activations(const Architecture& model, const LayerShape& layer,
                                   const LocalShape& shape) {
  const MlpShape& mlp = layer.mlp;
  const double routed = shape.routed(mlp) * shape.imbalance;
  const double inner = shape.tokens * shape.split(mlp.width) + routed * shape.expert_width(mlp);
  const double normed = static_cast<double>(layer.norms) * shape.residual;
  const double latent =
      shape.tokens * static_cast<double>(layer.attention.query_rank + layer.attention.kv_rank);
  const double values = 2 * (normed + latent) + shape.attention_values(layer.attention) +
                        inner * (mlp.is_gated ? 3 : 2) + 2 * routed * shape.hidden;
  const double bytes = values * bytes_per_value + (model.dropout ? 2 * shape.residual : 0);
  if (model.flash_attention) return {bytes, (normed + inner) * bytes_per_value};
  const double scores = shape.scores(layer.attention) * (model.dropout ? 5 : 2);
  return {bytes + scores, scores};
}

/// The most that is held at once, if each pass forward through a chunk keeps its entry in `kept`.
double most_in_flight(const Layout& layout, uint64_t stage, const std::vector<double>& kept) {
  // After the warm-up, of under three rounds, the order repeats every two.
  const uint64_t enough = 5 * layout.pieces();
  PassOrder order(layout, stage);
  double held = 0;
  double most = 0;
  for (uint64_t passes = 0; passes < enough; ++passes) {
    const auto pass = order.next();
    if (!pass) break;
    held += pass->backward ? -kept[pass->chunk] : kept[pass->chunk];
    most = std::max(most, held);
  }
  return most;
}

MemoryUse stage_memory(const Architecture& model, const Layout& layout, uint64_t stage) {
  const LocalShape shape(model, layout);
  MemoryUse use;
  std::vector<double> kept(layout.virtual_stages);
  double largest_block = 0;
  double most_recomputed = 0;
  for (uint64_t chunk = 0; chunk < layout.virtual_stages; ++chunk) {
    for (const Block& block : blocks_of_piece(model, layout, chunk * layout.pipeline + stage)) {
      const double whole = parameters_per_gpu(block, layout, false);
      const double shard = parameters_per_gpu(block, layout, layout.zero >= 1);
      use.optimizer += optimizer_bytes * shard;
      use.gradients += layout.gradient_bytes() * (layout.zero >= 2 ? shard : whole);
      use.weights += bytes_per_value * (layout.zero >= 3 ? shard : whole);
      if (shard < whole) largest_block = std::max(largest_block, whole);
      if (block.kind == Block::Kind::head) kept[chunk] += shape.tokens * shape.vocabulary * held_logit_bytes;
      if (block.kind != Block::Kind::layer) continue;

      const LayerActivations layer = layer_activations(model, model.layers[block.number - 1], shape);
      const bool is_full = layout.recompute == Recompute::full;
      const double recomputed = is_full                                    ? layer.whole
                                : layout.recompute == Recompute::selective ? layer.cheap
                                                                           : 0;
      kept[chunk] += is_full ? shape.residual * bytes_per_value : layer.whole - recomputed;
      most_recomputed = std::max(most_recomputed, recomputed);
    }
  }
  // Of what is sharded, the block in use and the one in transit are whole.
  if (layout.zero >= 2) use.gradients += 2 * largest_block * layout.gradient_bytes();
  if (layout.zero >= 3) use.weights += 2 * largest_block * bytes_per_value;
  use.activations = most_in_flight(layout, stage, kept) + most_recomputed;
  return use;
}

}  // namespace

MemoryUse peak_memory(const Architecture& model, const Layout& layout) {
  MemoryUse peak;
  for (uint64_t stage = 0; stage < layout.pipeline; ++stage) {
    const MemoryUse use = stage_memory(model, layout, stage);
    if (use.total() > peak.total()) peak = use;
  }
  return peak;
}

}  // namespace trainyard
