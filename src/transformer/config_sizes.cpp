#include "transformer/config_sizes.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "experiment/wording.hpp"
#include "transformer/config_patterns.hpp"

namespace trainyard {
namespace {

// With these, no count of one layer's parameters overflows.
constexpr uint64_t max_config_width = 1 << 20;
constexpr uint64_t max_config_heads = 4096;
constexpr uint64_t max_config_experts = 4096;

/// Falcon's later models say this in place of several other keys.
bool has_new_decoder(const ConfigKeys& keys) {
  return keys.is_set("new_decoder_architecture");
}

void make_latent(const ConfigKeys& keys, AttentionShape& attention) {
  attention.query_rank = keys.count_or_zero("q_lora_rank", max_config_width);
  attention.shared_key_size = keys.count_or_zero("qk_rope_head_dim", max_config_heads);
  const uint64_t own_key_size = keys.count("qk_nope_head_dim", max_config_heads, attention.head_size);
  attention.head_size = own_key_size > 0 ? own_key_size + attention.shared_key_size : 0;
  attention.value_size = keys.count("v_head_dim", max_config_heads, own_key_size);
  attention.kv_heads = attention.heads;
}

/// Has a head size of 0 if the heads do not divide the hidden size, and nothing else gives one.
AttentionShape read_attention(ConfigKeys& keys, uint64_t hidden) {
  AttentionShape attention;
  attention.heads = keys.required("num_attention_heads", max_config_heads);
  attention.kv_heads = keys.is_set("multi_query") && !has_new_decoder(keys)
                           ? 1
                           : keys.count("num_key_value_heads", max_config_heads, attention.heads);
  attention.head_size = keys.count_or_zero("head_dim", max_config_heads);
  if (attention.head_size == 0 && hidden % attention.heads == 0)
    attention.head_size = hidden / attention.heads;
  attention.value_size = attention.head_size;
  if (!keys.is_set("use_mla", true)) return attention;

  attention.kv_rank = keys.count_or_zero("kv_lora_rank", max_config_width);
  if (attention.kv_rank > 0) {
    make_latent(keys, attention);
    return attention;
  }
  for (const char* key : {"q_lora_rank", "qk_nope_head_dim", "qk_rope_head_dim"})
    if (says_something(keys.written(key).value()))
      keys.written(key).refuse("this is a size of latent attention, which also needs 'kv_lora_rank'");
  if (says_something(keys.written("v_head_dim").value()))
    attention.value_size = keys.count("v_head_dim", max_config_heads, 0);
  return attention;
}

void check_attention(const ConfigKeys& keys, const AttentionShape& attention, uint64_t hidden) {
  if (attention.head_size == 0)
    keys["num_attention_heads"].refuse(
        fmt::format("{} heads do not divide the hidden size of {}; correct one, or give head_dim",
                    attention.heads, hidden));
  if (attention.heads % attention.kv_heads != 0)
    keys["num_key_value_heads"].refuse(
        fmt::format("this must divide the {} attention heads", attention.heads));
}

/// Its biases, inner norms and sinks.
uint64_t attention_vectors(const ConfigKeys& keys, const AttentionShape& attention, uint64_t hidden) {
  const Family& family = keys.family();
  uint64_t sum = attention.query_rank + attention.kv_rank;
  const bool has_bias = keys.is_set("attention_bias");
  if (has_bias)
    sum += attention.kv_rank > 0 ? attention.query_rank + attention.kv_rank + attention.shared_key_size
                                 : attention.query_width() + attention.key_width() + attention.value_width();
  if (keys.is_set("attention_out_bias", has_bias)) sum += hidden;
  if (keys.is_set("use_qk_norm") && !family.has(Family::weightless_qk_norm))
    sum += family.has(Family::wide_qk_norm) ? attention.query_width() + attention.key_width()
                                            : attention.head_size * (family.has(Family::norm_bias) ? 4 : 2);
  return sum + (family.has(Family::attention_sinks) ? attention.heads : 0);
}

/// The width under `key`, or else `intermediate_size`.
uint64_t read_mlp_width(ConfigKeys& keys, const char* key, uint64_t hidden) {
  if (keys[key].given()) return keys.count(key, max_config_width, 0);
  if (keys.family().has(Family::ungated_mlp))
    return keys.count("intermediate_size", max_config_width, 4 * hidden);
  return keys.required("intermediate_size", max_config_width);
}

MlpShape read_dense_mlp(ConfigKeys& keys, uint64_t hidden) {
  return {.width = read_mlp_width(keys, "intermediate_size_mlp", hidden),
          .is_gated = !keys.family().has(Family::ungated_mlp)};
}

uint64_t read_shared_width(const ConfigKeys& keys, uint64_t expert_width) {
  const bool has_own_width = keys["shared_expert_intermediate_size"].given();
  const uint64_t each =
      has_own_width ? keys.count_or_zero("shared_expert_intermediate_size", max_config_width) : expert_width;
  if (!keys["n_shared_experts"].given()) return has_own_width ? each : 0;
  const uint64_t width = each * keys.count_or_zero("n_shared_experts", max_config_experts);
  if (width > max_config_width)
    keys["n_shared_experts"].refuse(fmt::format("together these are {} wide, more than the limit of {}",
                                                grouped(width), grouped(max_config_width)));
  return width;
}

MlpShape read_expert_mlp(ConfigKeys& keys, uint64_t hidden) {
  MlpShape mlp = {.is_gated = !keys.family().has(Family::ungated_mlp)};
  mlp.expert_width = read_mlp_width(keys, "moe_intermediate_size", hidden);
  mlp.experts = keys.required("num_local_experts", max_config_experts);
  mlp.experts_per_token = keys.required("num_experts_per_tok", max_config_experts);
  mlp.width = read_shared_width(keys, mlp.expert_width);
  return mlp;
}

/// All of a layer but its MLP and its window.
LayerShape layer_around(const ConfigKeys& keys, const AttentionShape& attention, uint64_t hidden) {
  const Family& family = keys.family();
  LayerShape layer = {.attention = attention, .is_parallel = keys.is_set("use_parallel_residual")};
  if (family.has(Family::four_norms)) layer.norms = 4;
  if (layer.is_parallel && family.has(Family::one_parallel_norm) && !has_new_decoder(keys)) layer.norms = 1;
  if (layer.is_parallel) layer.norms = keys.count("num_ln_in_parallel_attn", 2, layer.norms);
  if (!family.has(Family::weightless_norms))
    layer.small_parameters = layer.norms * hidden * (family.has(Family::norm_bias) ? 2 : 1);
  layer.small_parameters += attention_vectors(keys, attention, hidden);
  return layer;
}

LayerShape with_mlp(const ConfigKeys& keys, LayerShape layer, const MlpShape& mlp, uint64_t hidden) {
  const auto biases = [&](uint64_t width) {
    return width > 0 && keys.is_set("mlp_bias") ? width * (mlp.is_gated ? 2 : 1) + hidden : 0;
  };
  layer.mlp = mlp;
  layer.small_parameters += biases(mlp.width);
  layer.expert_biases = biases(mlp.expert_width);
  if (keys.family().has(Family::router_bias)) layer.small_parameters += mlp.experts;
  if (keys.family().has(Family::shared_expert_gate) && mlp.experts > 0) layer.small_parameters += hidden;
  return layer;
}

std::vector<LayerShape> read_layers(ConfigKeys& keys, uint64_t hidden) {
  const uint64_t count = keys.required("num_hidden_layers", max_config_layers);
  const AttentionShape attention = read_attention(keys, hidden);
  const bool has_experts =
      keys.family().has(Family::needs_experts) || says_something(keys["num_local_experts"].value());
  const MlpShape experts = has_experts ? read_expert_mlp(keys, hidden) : MlpShape{};
  const std::vector<bool> is_sparse = has_experts ? experts_by_layer(keys, count) : std::vector<bool>(count);
  const bool has_dense = std::find(is_sparse.begin(), is_sparse.end(), false) != is_sparse.end();
  const MlpShape dense = has_dense ? read_dense_mlp(keys, hidden) : MlpShape{};

  keys.refuse_missing();
  check_attention(keys, attention, hidden);
  if (experts.experts_per_token > experts.experts)
    keys["num_experts_per_tok"].refuse(
        fmt::format("this cannot be more than the {} experts", experts.experts));

  const LayerShape frame = layer_around(keys, attention, hidden);
  const LayerShape dense_layer = with_mlp(keys, frame, dense, hidden);
  const LayerShape sparse_layer = with_mlp(keys, frame, experts, hidden);
  std::vector<LayerShape> layers;
  for (const LayerWindow& window : windows_by_layer(keys, count)) {
    LayerShape& layer = layers.emplace_back(is_sparse[layers.size()] ? sparse_layer : dense_layer);
    layer.attention.window = window.tokens;
    layer.attention.is_chunked = window.is_chunked;
  }
  return layers;
}

}  // namespace

Architecture architecture_from_keys(ConfigKeys& keys, const TransformerSettings& settings) {
  const Family& family = keys.family();
  Architecture model;
  model.hidden = keys.required("hidden_size", max_config_width);
  model.layers = read_layers(keys, model.hidden);
  model.vocabulary = keys.count("vocab_size", max_config_tokens, family.vocabulary);
  model.tied_embeddings = keys.is_set("tie_word_embeddings");
  model.norm_bias = family.has(Family::norm_bias);
  model.dropout = family.has(Family::dropout);
  if (keys.count("word_embed_proj_dim", max_config_width, model.hidden) != model.hidden)
    keys["word_embed_proj_dim"].refuse("an embedding of another width than the layers is not modelled");

  // These two vectors are counted with the layer next to them, which is always on the same stage.
  if (family.has(Family::embedding_norm)) model.layers.front().small_parameters += 2 * model.hidden;
  if (keys.is_set("lm_head_bias")) model.layers.back().small_parameters += model.vocabulary;

  const uint64_t positions = keys.count("max_position_embeddings", max_config_tokens, 0);
  model.sequence_length =
      settings.sequence_length.value_or(positions > 0 ? positions : model.sequence_length);
  model.flash_attention = settings.flash_attention.value_or(true);
  if (family.has(Family::learned_positions))
    model.learned_positions =
        std::max(positions, model.sequence_length) + (family.has(Family::two_spare_positions) ? 2 : 0);
  return model;
}

}  // namespace trainyard
