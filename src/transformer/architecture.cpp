#include "transformer/architecture.hpp"

#include <algorithm>

namespace trainyard {

uint64_t AttentionShape::weights(uint64_t hidden) const {
  const uint64_t queries = query_rank > 0 ? query_rank * (hidden + query_width()) : hidden * query_width();
  const uint64_t keys_and_values =
      kv_rank > 0 ? hidden * (kv_rank + shared_key_size) +
                        kv_rank * (key_width() - kv_heads * shared_key_size + value_width())
                  : hidden * (key_width() + value_width());
  return queries + keys_and_values + output_width() * hidden;
}

uint64_t LayerShape::dense_parameters(uint64_t hidden) const {
  return attention.weights(hidden) + mlp.weights(hidden, mlp.width) + mlp.experts * hidden + small_parameters;
}

uint64_t LayerShape::expert_parameters(uint64_t hidden) const {
  return mlp.experts * (mlp.weights(hidden, mlp.expert_width) + expert_biases);
}

uint64_t Architecture::experts() const {
  uint64_t most = 0;
  for (const LayerShape& layer : layers) most = std::max(most, layer.mlp.experts);
  return most;
}

uint64_t Architecture::embedding_parameters() const {
  return (vocabulary + learned_positions) * hidden;
}

uint64_t Architecture::head_parameters(bool own_matrix) const {
  return hidden * (norm_bias ? 2 : 1) + (own_matrix ? vocabulary * hidden : 0);
}

uint64_t Architecture::parameters() const {
  uint64_t sum = embedding_parameters() + head_parameters(!tied_embeddings);
  for (const LayerShape& layer : layers)
    sum += layer.dense_parameters(hidden) + layer.expert_parameters(hidden);
  return sum;
}

}  // namespace trainyard
