#pragma once

#include <cstdint>
#include <vector>

namespace trainyard {

struct AttentionShape {
  uint64_t heads = 0;
  uint64_t kv_heads = 0;
  uint64_t head_size = 0;   ///< Of a query and a key.
  uint64_t value_size = 0;  ///< Of a value.

  // Latent attention makes queries, and keys and values, from narrow vectors. All are 0 without it.
  uint64_t query_rank = 0;  ///< 0 also where only keys and values are latent.
  uint64_t kv_rank = 0;
  uint64_t shared_key_size = 0;  ///< The rotary part of a key, which all heads share.

  uint64_t window = 0;      ///< How far back a token sees; 0 for all the way.
  bool is_chunked = false;  ///< The window does not slide: a token sees back to the start of its chunk.

  uint64_t query_width() const { return heads * head_size; }
  uint64_t key_width() const { return kv_heads * head_size; }
  uint64_t value_width() const { return kv_heads * value_size; }
  uint64_t output_width() const { return heads * value_size; }

  /// Of its matrices.
  uint64_t weights(uint64_t hidden) const;

  friend bool operator==(const AttentionShape&, const AttentionShape&) = default;
};

struct MlpShape {
  uint64_t width = 0;  ///< Of the part that every token passes: a dense MLP, or all shared experts. May be 0.
  uint64_t experts = 0;  ///< The routed ones.
  uint64_t experts_per_token = 0;
  uint64_t expert_width = 0;
  bool is_gated = false;

  /// Of an MLP that is `inner` wide.
  uint64_t weights(uint64_t hidden, uint64_t inner) const { return hidden * inner * (is_gated ? 3 : 2); }

  friend bool operator==(const MlpShape&, const MlpShape&) = default;
};

struct LayerShape {
  AttentionShape attention;
  MlpShape mlp;
  uint64_t norms = 2;        ///< Over the hidden size.
  bool is_parallel = false;  ///< Attention and the MLP read the same input, and their outputs are added.

  // Parameters that are counted, and cost no time of their own.
  uint64_t small_parameters =
      0;                       ///< The norms' and all other vectors, such as biases, outside routed experts.
  uint64_t expert_biases = 0;  ///< Of one routed expert.

  /// With the router and shared experts, and without the routed ones.
  uint64_t dense_parameters(uint64_t hidden) const;

  /// Of all its routed experts.
  uint64_t expert_parameters(uint64_t hidden) const;

  friend bool operator==(const LayerShape&, const LayerShape&) = default;
};

/// The shape of a decoder-only transformer, layer by layer, and how it is run.
struct Architecture {
  uint64_t hidden = 0;
  uint64_t vocabulary = 0;
  std::vector<LayerShape> layers;
  uint64_t learned_positions = 0;  ///< 0 with rotary positions.
  bool norm_bias = false;          ///< The last norm is a LayerNorm rather than an RMSNorm.
  bool dropout = false;
  bool tied_embeddings = false;

  uint64_t sequence_length = 2048;
  bool flash_attention = true;

  /// The routed experts of the layers that have any, which all have as many; or 0.
  uint64_t experts() const;

  uint64_t embedding_parameters() const;

  /// The last norm, and the output matrix if `own_matrix`.
  uint64_t head_parameters(bool own_matrix) const;

  uint64_t parameters() const;
};

}  // namespace trainyard
