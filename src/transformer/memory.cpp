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
double layer_activations(const Architecture& model, const LocalShape& shape) {
  double values = 4 * shape.residual + 2 * shape.tokens * (shape.query + shape.kv) +
                  shape.routed_tokens * shape.mlp * (model.gated_mlp ? 3 : 2);
  if (model.experts > 0) values += 2 * shape.routed_tokens * shape.hidden;
  double bytes = values * bytes_per_value + (model.dropout ? 2 * shape.residual : 0);
  if (!model.flash_attention) bytes += shape.scores * (model.dropout ? 5 : 2);
  return bytes;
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
  const double whole_layer = layer_activations(model, shape);
  MemoryUse use;
  std::vector<double> kept(layout.virtual_stages);
  double largest_block = 0;
  for (uint64_t chunk = 0; chunk < layout.virtual_stages; ++chunk) {
    for (const Block& block : blocks_of_piece(model, layout, chunk * layout.pipeline + stage)) {
      use.optimizer += optimizer_bytes * parameters_per_gpu(block, layout, layout.zero >= 1);
      use.gradients += bytes_per_value * parameters_per_gpu(block, layout, layout.zero >= 2);
      use.weights += bytes_per_value * parameters_per_gpu(block, layout, layout.zero >= 3);
      largest_block = std::max(largest_block, bytes_per_value * parameters_per_gpu(block, layout, false));
      if (block.kind == Block::Kind::layer)
        kept[chunk] += layout.recompute ? shape.residual * bytes_per_value : whole_layer;
      if (block.kind == Block::Kind::head) kept[chunk] += shape.tokens * shape.vocabulary * held_logit_bytes;
    }
  }
  // Of what is sharded, the block in use and the one in transit are whole.
  if (layout.zero >= 2 && layout.data() > 1) use.gradients += 2 * largest_block;
  if (layout.zero >= 3 && layout.data() > 1) use.weights += 2 * largest_block;
  use.activations = most_in_flight(layout, stage, kept) + (layout.recompute ? whole_layer : 0);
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
