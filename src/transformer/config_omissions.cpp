#include "transformer/config_omissions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string_view>

namespace trainyard {
namespace {

struct PartByKeys {
  std::string_view name;
  std::vector<std::string_view> keys;  ///< One that ends in _ stands for all that begin so.

  bool is_shown_by(const Value::Entry& entry) const {
    const auto matches = [&](std::string_view key) {
      return key.ends_with('_') ? entry.key.starts_with(key) : entry.key == key;
    };
    return std::ranges::any_of(keys, matches) && says_something(entry.value);
  }
};

const std::vector<PartByKeys>& unmodelled_parts() {
  static const std::vector<PartByKeys> all = {
      {"state-space (Mamba) layers",
       {"hybrid_override_pattern", "mamba_", "ssm_", "state_size", "attn_layer_period", "layers_block_type"}},
      {"linear attention layers",
       {"linear_attn_", "linear_conv_", "linear_key_", "linear_num_", "linear_value_",
        "full_attention_interval", "layer_group_size"}},
      {"recurrent layers", {"lru_width", "block_types"}},
      {"convolution layers", {"conv_L_cache", "conv_kernel"}},
      {"sparse attention and its indexers",
       {"index_topk", "index_n_heads", "index_head_dim", "sparse_attention_config", "sparse_config",
        "blocksparse_", "compress_ratios"}},
      {"layers with sizes of their own",
       {"block_configs", "per_layer_config", "ffn_multipliers", "num_attention_heads_per_layer",
        "global_head_dim", "swa_num_", "swa_head_dim", "interleaved_sliding_window"}},
      {"encoder-decoder models", {"is_encoder_decoder"}},
      {"cross-attention layers", {"add_cross_attention", "cross_attention_layers", "cross_layer_interval"}},
      {"layers that attend in both directions", {"use_bidirectional_attention"}},
      {"layers that share keys and values", {"num_kv_shared_layers", "use_cla"}},
      {"layers that run more than once", {"total_ut_steps", "num_loops", "loop_num"}},
      {"embeddings for each layer", {"hidden_size_per_layer_input"}},
      {"multiple residual streams", {"hc_mult", "altup_num_inputs"}},
      {"gates on attention's output", {"attn_output_gate", "use_head_wise_attn_gate"}},
      {"experts in a latent space", {"moe_latent_size"}},
      {"experts that compute nothing", {"zero_expert_num"}},
  };
  return all;
}

const std::vector<PartByKeys>& tower_parts() {
  static const std::vector<PartByKeys> all = {
      {"the vision tower",
       {"vision_config", "visual", "vision_tower", "mm_vision_tower", "img_processor",
        "vision_tower_config"}},
      {"the audio tower", {"audio_config", "audio_processor", "speech_config", "sound_config"}},
      {"the speech decoder", {"talker_config", "tts_config"}},
  };
  return all;
}

}  // namespace

void refuse_unmodelled_parts(const Field& config) {
  const auto refuse = [](const Field& key, std::string_view part) {
    key.refuse(fmt::format("{} are not modelled, so this model cannot be simulated", part));
  };
  for (const PartByKeys& part : unmodelled_parts())
    for (const Value::Entry& entry : config.value().entries())
      if (part.is_shown_by(entry)) refuse(config.child(entry), part.name);
  // MiniMax lists a 1 for each layer with ordinary attention.
  const Field kinds = config["attn_type_list"];
  if (!std::ranges::all_of(kinds.value().items(), says_something)) refuse(kinds, "linear attention layers");
}

std::vector<std::string> towers_left_out(const std::vector<Field>& levels) {
  std::vector<std::string> warnings;
  for (const PartByKeys& tower : tower_parts()) {
    for (const Field& level : levels) {
      const std::vector<Value::Entry>& entries = level.value().entries();
      const auto entry =
          std::ranges::find_if(entries, [&](const auto& each) { return tower.is_shown_by(each); });
      if (entry == entries.end()) continue;
      warnings.push_back(level.child(*entry).describe(
          fmt::format("{} is left out; only the language model is simulated", tower.name)));
      break;
    }
  }
  if (warnings.empty() && levels.size() > 1)
    warnings.push_back(
        levels.back().describe("only this language model is simulated, and no part around it"));
  return warnings;
}

std::vector<std::string> keys_left_out(const Field& config, const ConfigKeys& keys) {
  std::vector<std::string> warnings;
  if (const Field extra = keys["num_nextn_predict_layers"]; says_something(extra.value()))
    warnings.push_back(extra.describe(
        "the layers for multi-token prediction are left out; only the main model is simulated"));
  if (says_something(keys["num_local_experts"].value())) return warnings;
  for (const Value::Entry& entry : config.value().entries()) {
    const bool is_about_experts =
        entry.key.find("expert") != std::string::npos || entry.key.starts_with("moe_");
    if (!is_about_experts || !says_something(entry.value)) continue;
    warnings.push_back(
        config.child(entry).describe("this model is simulated as dense; for a mixture of experts, give "
                                     "num_experts and num_experts_per_tok"));
    break;
  }
  return warnings;
}

}  // namespace trainyard
