#pragma once

#include "transformer/gpu.hpp"
#include "transformer/layout.hpp"

namespace trainyard {

/// Small enough to count by hand. A layer has 4 × 64² + 3 × 64 × 128 + 2 × 64 = 41,088 parameters, the
/// embedding 6,400 and the head 6,464. A sequence's activations are 16 × 64 × 2 = 2,048 bytes.
inline Architecture small_llama(uint64_t layers) {
  const LayerShape layer{.attention = {.heads = 8, .kv_heads = 8, .head_size = 8, .value_size = 8},
                         .mlp = {.width = 128, .is_gated = true},
                         .small_parameters = 128};
  return {.hidden = 64, .vocabulary = 100, .layers = std::vector(layers, layer), .sequence_length = 16};
}

/// A layer has 4 × 64² + 2 × 64 + 8 × 64 = 17,024 parameters, and 8 experts of 24,576.
inline Architecture small_mixtral(uint64_t layers) {
  Architecture model = small_llama(layers);
  for (LayerShape& layer : model.layers)
    layer.mlp = {.experts = 8, .experts_per_token = 2, .expert_width = 128, .is_gated = true};
  return model;
}

inline const GpuFigures& gpu_named(const char* name) {
  return lookup(transformer_gpus(), name).figures;
}

}  // namespace trainyard
