#include "transformer/shapes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <stdexcept>
#include <string_view>

#include "experiment/yaml.hpp"
#include "transformer/config.hpp"

namespace trainyard {
namespace {

struct BuiltInShape {
  std::string_view name;
  std::string_view type;
  uint32_t layers;
  uint32_t hidden;
  uint32_t heads;
  uint32_t kv_heads;
  uint32_t mlp_width;
  uint32_t vocabulary;
  uint32_t sequence_length;
  std::string_view other_keys;
};

constexpr BuiltInShape built_in_shapes[] = {
    {"gpt3_175b", "gpt2", 96, 12'288, 96, 96, 49'152, 50'257, 2048},
    {"llama2_7b", "llama", 32, 4096, 32, 32, 11'008, 32'000, 4096},
    {"llama2_13b", "llama", 40, 5120, 40, 40, 13'824, 32'000, 4096},
    {"llama2_70b", "llama", 80, 8192, 64, 8, 28'672, 32'000, 4096},
    {"llama3_8b", "llama", 32, 4096, 32, 8, 14'336, 128'256, 8192},
    {"llama3_70b", "llama", 80, 8192, 64, 8, 28'672, 128'256, 8192},
    {"llama3_405b", "llama", 126, 16'384, 128, 8, 53'248, 128'256, 8192},
    {"llama4_scout", "llama4", 48, 5120, 40, 8, 8192, 202'048, 8192, "num_experts: 16"},
    {"llama4_maverick", "llama4", 48, 5120, 40, 8, 8192, 202'048, 8192,
     "num_experts: 128, interleave_moe_layer_step: 2"},
    {"mixtral_8x7b", "mixtral", 32, 4096, 32, 8, 14'336, 32'000, 32'768,
     "num_experts: 8, num_experts_per_tok: 2"},
    {"mixtral_8x22b", "mixtral", 56, 6144, 48, 8, 16'384, 32'000, 65'536,
     "num_experts: 8, num_experts_per_tok: 2"},
    {"qwen3_32b", "qwen3", 64, 5120, 64, 8, 25'600, 151'936, 4096},
    {"qwen3_30b_a3b", "qwen3_moe", 48, 2048, 32, 4, 6144, 151'936, 4096,
     "head_dim: 128, num_experts: 128, num_experts_per_tok: 8, moe_intermediate_size: 768"},
    {"qwen3_235b_a22b", "qwen3_moe", 94, 4096, 64, 4, 12'288, 151'936, 4096,
     "head_dim: 128, num_experts: 128, num_experts_per_tok: 8, moe_intermediate_size: 1536"},
    {"deepseek_v3", "deepseek_v3", 61, 7168, 128, 128, 18'432, 129'280, 4096,
     "num_experts: 256, num_experts_per_tok: 8, moe_intermediate_size: 2048"},
    {"kimi_k2", "kimi_k2", 61, 7168, 64, 64, 18'432, 163'840, 4096,
     "num_experts: 384, num_experts_per_tok: 8, moe_intermediate_size: 2048, first_k_dense_replace: 1"},
    {"gpt_oss_20b", "gpt_oss", 24, 2880, 64, 8, 2880, 201'088, 4096,
     "num_experts: 32, num_experts_per_tok: 4"},
    {"gpt_oss_120b", "gpt_oss", 36, 2880, 64, 8, 2880, 201'088, 4096,
     "num_experts: 128, num_experts_per_tok: 4"},
    {"gemma3_27b", "gemma3", 62, 5376, 32, 16, 21'504, 262'208, 32'768,
     "head_dim: 128, sliding_window: 1024"},
    {"glm4_5", "glm4_moe", 92, 5120, 96, 8, 12'288, 151'552, 4096,
     "head_dim: 128, attention_bias: true, use_qk_norm: true, num_experts: 160, num_experts_per_tok: 8, "
     "moe_intermediate_size: 1536, first_k_dense_replace: 3"},
};

}  // namespace

const std::vector<std::string>& built_in_shape_names() {
  static const std::vector<std::string> all = [] {
    std::vector<std::string> names;
    for (const BuiltInShape& shape : built_in_shapes) names.emplace_back(shape.name);
    return names;
  }();
  return all;
}

Field built_in_config(const std::string& name) {
  const BuiltInShape* shape = std::ranges::find(built_in_shapes, name, &BuiltInShape::name);
  if (shape == std::end(built_in_shapes)) throw std::logic_error("no shape is built in as '" + name + "'");
  const std::string keys = fmt::format(
      "{{model_type: {}, num_hidden_layers: {}, hidden_size: {}, num_attention_heads: {}, "
      "num_key_value_heads: {}, intermediate_size: {}, vocab_size: {}, max_position_embeddings: {}, {}}}",
      shape->type, shape->layers, shape->hidden, shape->heads, shape->kv_heads, shape->mlp_width,
      shape->vocabulary, shape->sequence_length, shape->other_keys);
  return Field(parse_yaml(keys, {name}, false));
}

const Architecture& built_in_shape(const std::string& name) {
  static const std::map<std::string, Architecture> all = [] {
    std::map<std::string, Architecture> shapes;
    InputFiles none;
    for (const std::string& each : built_in_shape_names())
      shapes[each] = read_architecture({TransformerConfig{.shape = each}}, none);
    return shapes;
  }();
  return all.at(name);
}

}  // namespace trainyard
