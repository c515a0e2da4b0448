#include "transformer/families.hpp"

#include <algorithm>

namespace trainyard {
namespace {

/// Those with an MLP of two matrices.
std::vector<Family> gpt_families() {
  using enum Family::Trait;
  constexpr uint32_t gpt = ungated_mlp | norm_bias;
  return {
      {{"gpt2"},
       50'257,
       gpt | learned_positions | dropout,
       "attention_bias: true, mlp_bias: true, tie_word_embeddings: true"},
      {{"gpt_bigcode"},
       50'257,
       gpt | learned_positions | dropout,
       "attention_bias: true, mlp_bias: true, tie_word_embeddings: true, multi_query: true"},
      {{"gpt_neox"}, 50'432, gpt, "attention_bias: true, mlp_bias: true, use_parallel_residual: true"},
      {{"gptj"},
       50'400,
       gpt | one_parallel_norm,
       "mlp_bias: true, lm_head_bias: true, use_parallel_residual: true"},
      {{"opt"},
       50'272,
       gpt | learned_positions | two_spare_positions | dropout,
       "attention_bias: true, mlp_bias: true, tie_word_embeddings: true",
       {{"ffn_dim", "intermediate_size"}, {"enable_bias", "attention_bias"}, {"enable_bias", "mlp_bias"}}},
      {{"bloom"},
       250'880,
       gpt | embedding_norm,
       "attention_bias: true, mlp_bias: true, tie_word_embeddings: true",
       {{"n_embed", "hidden_size"}}},
      {{"falcon"},
       65'024,
       gpt | one_parallel_norm,
       "tie_word_embeddings: true, multi_query: true, use_parallel_residual: true",
       {{"ffn_hidden_size", "intermediate_size"},
        {"num_kv_heads", "num_key_value_heads"},
        {"parallel_attn", "use_parallel_residual"},
        {"bias", "attention_bias"},
        {"bias", "mlp_bias"}}},
      {{"phi"},
       51'200,
       gpt | one_parallel_norm,
       "attention_bias: true, mlp_bias: true, lm_head_bias: true, use_parallel_residual: true",
       {{"qk_layernorm", "use_qk_norm"}}},
      {{"starcoder2"},
       49'152,
       gpt,
       "attention_bias: true, mlp_bias: true, tie_word_embeddings: true",
       {{"use_bias", "attention_bias"}, {"use_bias", "mlp_bias"}}},
      {{"nemotron"}, 256'000, gpt, "", {{"kv_channels", "head_dim"}}},
      {{"arcee"}, 32'000, ungated_mlp},
  };
}

std::vector<Family> llama_families() {
  using enum Family::Trait;
  return {
      {.types = {"llama"},
       .vocabulary = 32'000,
       .nested_defaults =
           "hidden_size: 4096, num_hidden_layers: 32, num_attention_heads: 32, intermediate_size: 11008"},
      {.types = {"mistral", "ministral"},
       .vocabulary = 32'000,
       .nested_defaults = "hidden_size: 4096, num_hidden_layers: 32, num_attention_heads: 32, "
                          "num_key_value_heads: 8, intermediate_size: 14336, sliding_window: 4096"},
      {{"ministral3"}, 131'072, 0, "head_dim: 128"},
      {.types = {"qwen2", "qwen2_vl", "qwen2_vl_text", "qwen2_5_vl", "qwen2_5_vl_text", "qwen2_5_omni_text"},
       .vocabulary = 151'936,
       .defaults = "attention_bias: true, attention_out_bias: false, use_sliding_window: false, "
                   "sliding_window: 4096, max_window_layers: 28",
       .nested_defaults =
           "hidden_size: 4096, num_hidden_layers: 32, num_attention_heads: 32, intermediate_size: 22016"},
      {{"qwen3", "qwen3_vl_text"},
       151'936,
       0,
       "head_dim: 128, use_qk_norm: true, use_sliding_window: false, sliding_window: 4096, "
       "max_window_layers: 28"},
      {{"gemma"}, 256'000, 0, "head_dim: 256, tie_word_embeddings: true"},
      {{"gemma2"},
       256'000,
       four_norms,
       "head_dim: 256, num_attention_heads: 8, num_key_value_heads: 4, tie_word_embeddings: true, "
       "sliding_window: 4096, sliding_window_pattern: 2, max_position_embeddings: 8192",
       {},
       "hidden_size: 2304, num_hidden_layers: 26, intermediate_size: 9216"},
      {{"gemma3", "gemma3_text"},
       262'208,
       four_norms,
       "head_dim: 256, num_attention_heads: 8, num_key_value_heads: 4, tie_word_embeddings: true, "
       "use_qk_norm: true, sliding_window: 4096, sliding_window_pattern: 6, max_position_embeddings: 131072",
       {},
       "hidden_size: 2304, num_hidden_layers: 26, intermediate_size: 9216"},
      {{"phi3", "phi3_v", "phi4mm", "phi4_multimodal"}, 32'064},
      {{"glm"}, 151'552, 0, "head_dim: 128, attention_bias: true, attention_out_bias: false"},
      {{"glm4"}, 151'552, four_norms, "head_dim: 128, attention_bias: true, attention_out_bias: false"},
      {{"glm4v_text"}, 151'552, four_norms, "attention_bias: true, attention_out_bias: false"},
      {{"hunyuan_v1_dense"}, 290'943, 0, "use_qk_norm: true"},
      {{"minicpm3"},
       73'448,
       0,
       "kv_lora_rank: 256, q_lora_rank: 768, qk_nope_head_dim: 64, qk_rope_head_dim: 32, "
       "tie_word_embeddings: true"},
      {{"olmo"}, 50'304, weightless_norms},
      {{"olmo2"}, 50'304, wide_qk_norm, "use_qk_norm: true"},
      {{"olmo3"}, 50'304, wide_qk_norm, "use_qk_norm: true, sliding_window: 4096, sliding_window_pattern: 4"},
      {{"granite"}, 32'000},
      {{"cohere"},
       256'000,
       one_parallel_norm | wide_qk_norm,
       "tie_word_embeddings: true, use_parallel_residual: true"},
      {{"cohere2"},
       256'000,
       one_parallel_norm,
       "tie_word_embeddings: true, use_parallel_residual: true, sliding_window: 4096, "
       "sliding_window_pattern: 4",
       {},
       "hidden_size: 8192, num_hidden_layers: 40, num_attention_heads: 64, intermediate_size: 22528"},
      {{"stablelm"},
       50'304,
       norm_bias | one_parallel_norm | wide_qk_norm,
       "attention_out_bias: false",
       {{"use_qkv_bias", "attention_bias"}, {"qk_layernorm", "use_qk_norm"}}},
      {{"smollm3"},
       128'256,
       window_without_rope,
       "tie_word_embeddings: true, use_sliding_window: false, no_rope_layer_interval: 4"},
      {{"internlm2"}, 103'168, 0, "attention_bias: true", {{"bias", "attention_bias"}}},
      {{"exaone"}, 102'400, 0, "", {{"num_layers", "num_hidden_layers"}}},
      {{"exaone4"}, 102'400, 0, "use_qk_norm: true, sliding_window: 4096, sliding_window_pattern: 4"},
      {{"seed_oss"}, 155'136, 0, "head_dim: 128, attention_bias: true, attention_out_bias: false"},
      {{"ernie4_5"},
       103'424,
       0,
       "head_dim: 128, tie_word_embeddings: true",
       {{"use_bias", "attention_bias"}, {"use_bias", "mlp_bias"}}},
  };
}

std::vector<Family> expert_families() {
  using enum Family::Trait;
  return {
      {{"mixtral"}, 32'000, needs_experts},
      {{"mistral4"},
       131'072,
       needs_experts,
       "kv_lora_rank: 256, q_lora_rank: 1024, qk_nope_head_dim: 64, qk_rope_head_dim: 64, v_head_dim: 128, "
       "n_shared_experts: 1"},
      {{"dbrx"},
       32'000,
       needs_experts,
       "num_experts_per_tok: 1",
       {{"d_model", "hidden_size"},
        {"n_layers", "num_hidden_layers"},
        {"n_heads", "num_attention_heads"},
        {"max_seq_len", "max_position_embeddings"},
        {"attn_config.kv_n_heads", "num_key_value_heads"},
        {"ffn_config.ffn_hidden_size", "intermediate_size"},
        {"ffn_config.moe_num_experts", "num_local_experts"},
        {"ffn_config.moe_top_k", "num_experts_per_tok"}}},
      {{"qwen2_moe"},
       151'936,
       needs_experts | shared_expert_gate | window_in_even_early_layers,
       "attention_bias: true, attention_out_bias: false, shared_expert_intermediate_size: 5632, "
       "use_sliding_window: false, sliding_window: 4096, max_window_layers: 28",
       {{"qkv_bias", "attention_bias"}}},
      {{"qwen3_moe", "qwen3_vl_moe_text", "qwen3_omni_moe_text"},
       151'936,
       needs_experts | window_in_every_layer,
       "use_qk_norm: true, use_sliding_window: false, sliding_window: 4096"},
      {{"deepseek"}, 102'400},
      {{"deepseek_v2"},
       102'400,
       0,
       "kv_lora_rank: 512, q_lora_rank: 1536, qk_nope_head_dim: 128, qk_rope_head_dim: 64, v_head_dim: 128"},
      {{"deepseek_v3", "kimi_k2"},
       129'280,
       needs_experts,
       "kv_lora_rank: 512, q_lora_rank: 1536, qk_nope_head_dim: 128, qk_rope_head_dim: 64, v_head_dim: 128, "
       "n_shared_experts: 1, first_k_dense_replace: 3"},
      {{"llama4", "llama4_text"},
       202'048,
       needs_experts | weightless_qk_norm,
       "head_dim: 128, intermediate_size_mlp: 16384, n_shared_experts: 1, num_experts_per_tok: 1, "
       "attention_chunk_size: 8192, no_rope_layer_interval: 4"},
      {{"gpt_oss"},
       201'088,
       needs_experts | attention_sinks | router_bias,
       "head_dim: 64, attention_bias: true, mlp_bias: true, sliding_window: 128, sliding_window_pattern: 2",
       {{"experts_per_token", "num_experts_per_tok"}}},
      {{"glm4_moe", "glm4v_moe_text"},
       151'552,
       needs_experts,
       "attention_out_bias: false, n_shared_experts: 1, first_k_dense_replace: 1"},
      {{"glm4_moe_lite"},
       154'880,
       needs_experts,
       "kv_lora_rank: 512, q_lora_rank: 768, qk_nope_head_dim: 192, qk_rope_head_dim: 64, v_head_dim: 256, "
       "n_shared_experts: 1, first_k_dense_replace: 1"},
      {{"phimoe"}, 32'064, needs_experts | norm_bias},
      {{"olmoe"}, 50'304, needs_experts | wide_qk_norm, "use_qk_norm: true"},
      {{"granitemoe", "granitemoeshared"}, 32'000, needs_experts},
      {{"ernie4_5_moe"},
       103'424,
       needs_experts,
       "tie_word_embeddings: true, n_shared_experts: 2, first_k_dense_replace: 1",
       {{"moe_num_experts", "num_local_experts"},
        {"moe_k", "num_experts_per_tok"},
        {"moe_num_shared_experts", "n_shared_experts"},
        {"moe_layer_start_index", "first_k_dense_replace"},
        {"moe_layer_interval", "decoder_sparse_step"},
        {"use_bias", "attention_bias"},
        {"use_bias", "mlp_bias"}}},
      {{"exaone_moe"},
       102'400,
       needs_experts,
       "use_qk_norm: true, sliding_window: 4096, sliding_window_pattern: 4, n_shared_experts: 1, "
       "first_k_dense_replace: 1"},
      {{"solar_open"},
       196'608,
       needs_experts,
       "head_dim: 128, attention_out_bias: false, n_shared_experts: 1"},
      {{"minimax_m2"}, 200'064, needs_experts | wide_qk_norm, "head_dim: 128, use_qk_norm: true"},
  };
}

}  // namespace

const std::vector<Family>& families() {
  static const std::vector<Family> all = [] {
    std::vector<Family> joined;
    for (const std::vector<Family>& some : {gpt_families(), llama_families(), expert_families()})
      joined.insert(joined.end(), some.begin(), some.end());
    return joined;
  }();
  return all;
}

const Family* find_family(std::string_view type) {
  for (const Family& family : families())
    if (std::ranges::count(family.types, type) > 0) return &family;
  return nullptr;
}

std::vector<std::string> model_types() {
  std::vector<std::string> types;
  for (const Family& family : families()) types.insert(types.end(), family.types.begin(), family.types.end());
  std::ranges::sort(types);
  return types;
}

}  // namespace trainyard
