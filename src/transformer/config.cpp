#include "transformer/config.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <initializer_list>

#include "core/csv.hpp"
#include "core/nearest.hpp"
#include "core/registry.hpp"
#include "experiment/schema.hpp"
#include "experiment/wording.hpp"
#include "experiment/yaml.hpp"

namespace trainyard {
namespace {

constexpr size_t max_config_bytes = 1 << 20;
constexpr uint64_t max_layers = 4096;
constexpr uint64_t max_width = 1 << 20;
constexpr uint64_t max_heads = 4096;
constexpr uint64_t max_experts = 4096;
constexpr uint64_t max_tokens = 1 << 24;
constexpr double max_parameters = 1e15;

/// What a `model_type` implies.
struct Family {
  std::string name;
  Architecture traits;
  bool learns_positions = false;
  bool has_experts = false;
  bool slides = false;  ///< `sliding_window` holds without `use_sliding_window`.
};

const std::vector<Family>& families() {
  static const std::vector<Family> all = {
      {"gpt2",
       {.vocabulary = 50'257,
        .qkv_bias = true,
        .output_bias = true,
        .mlp_bias = true,
        .norm_bias = true,
        .dropout = true,
        .tied_embeddings = true},
       true},
      {"gpt_neox",
       {.vocabulary = 50'432, .qkv_bias = true, .output_bias = true, .mlp_bias = true, .norm_bias = true}},
      {.name = "llama", .traits = {.vocabulary = 32'000, .gated_mlp = true}, .slides = true},
      {.name = "mistral", .traits = {.vocabulary = 32'000, .gated_mlp = true}, .slides = true},
      {.name = "mixtral",
       .traits = {.vocabulary = 32'000, .gated_mlp = true},
       .has_experts = true,
       .slides = true},
      {"qwen2", {.vocabulary = 151'936, .gated_mlp = true, .qkv_bias = true}},
      {"qwen3", {.vocabulary = 151'936, .gated_mlp = true, .head_norms = true}},
      {.name = "qwen3_moe",
       .traits = {.vocabulary = 151'936, .gated_mlp = true, .head_norms = true},
       .has_experts = true},
  };
  return all;
}

/// Keys that such files often have, and that change neither sizes nor times.
std::vector<std::string> keys_without_effect() {
  return {"_name_or_path",
          "activation_function",
          "architectures",
          "attention_dropout",
          "attn_pdrop",
          "bos_token_id",
          "dtype",
          "embd_pdrop",
          "eos_token_id",
          "hidden_act",
          "hidden_dropout",
          "initializer_range",
          "layer_norm_eps",
          "layer_norm_epsilon",
          "max_window_layers",
          "n_ctx",
          "norm_topk_prob",
          "output_router_logits",
          "pad_token_id",
          "pretraining_tp",
          "resid_pdrop",
          "rms_norm_eps",
          "rope_parameters",
          "rope_scaling",
          "rope_theta",
          "rotary_emb_base",
          "rotary_pct",
          "router_aux_loss_coef",
          "router_jitter_noise",
          "selective_checkpoint_enabled",
          "sequence_parallel_enabled",
          "summary_activation",
          "summary_first_dropout",
          "summary_proj_to_labels",
          "summary_type",
          "summary_use_proj",
          "task_specific_params",
          "torch_dtype",
          "transformers_version",
          "use_cache",
          "use_parallel_residual"};
}

/// Reads a config's keys, and remembers which it asked for.
class ConfigKeys {
 public:
  using Spellings = std::initializer_list<const char*>;

  explicit ConfigKeys(Field config) : config_(std::move(config)) {}

  /// The first of `spellings` that is given, or else the first.
  Field operator[](Spellings spellings) {
    asked_.insert(asked_.end(), spellings.begin(), spellings.end());
    const auto* given = std::find_if(spellings.begin(), spellings.end(),
                                     [&](const char* key) { return config_[key].given(); });
    return config_[given == spellings.end() ? *spellings.begin() : *given];
  }

  uint64_t count(Spellings spellings, uint64_t most, uint64_t otherwise) {
    if (const Field field = (*this)[spellings]; field.given()) whole64(1, most).read(field, otherwise);
    return otherwise;
  }

  /// Is 1 if the key is missing, which `refuse_missing` then reports.
  uint64_t required(Spellings spellings, uint64_t most) {
    if (!(*this)[spellings].given()) missing_.push_back(quote(*spellings.begin()));
    return count(spellings, most, 1);
  }

  bool is_set(const char* key, bool otherwise) {
    if (const Field field = (*this)[{key}]; field.given()) flag().read(field, otherwise);
    return otherwise;
  }

  const std::vector<std::string>& asked() const { return asked_; }

  void refuse_missing() const {
    if (!missing_.empty())
      config_.refuse(fmt::format("the model's shape is incomplete; add {}", listed(missing_, "and")));
  }

  void refuse_unknown() const {
    const std::vector<std::string> harmless = keys_without_effect();
    for (const Value::Entry& entry : config_.value().entries())
      if (std::ranges::count(asked_, entry.key) + std::ranges::count(harmless, entry.key) == 0)
        config_.child(entry).refuse(
            fmt::format("unknown key; did you mean '{}'? sequence_length and flash_attention go beside "
                        "'transformer', not in it",
                        nearest(entry.key, asked_)));
  }

  /// A file may have any other key, but not one of ours in disguise, which would silently take its default.
  void refuse_disguised() const {
    for (const Value::Entry& entry : config_.value().entries()) {
      if (entry.key.starts_with('/')) config_.child(entry).refuse("JSON has no comments; remove this one");
      for (const std::string& key : asked_)
        if (entry.key != key && column_key(entry.key) == column_key(key))
          config_.child(entry).refuse(fmt::format("spell this key '{}'", key));
    }
  }

 private:
  Field config_;
  std::vector<std::string> asked_;
  std::vector<std::string> missing_;
};

/// Configs switch a part off with null, false, 0 or an empty list.
bool says_something(const Value& value) {
  if (!value.is_scalar()) return !value.items().empty() || !value.entries().empty();
  return value.text() != "0" && value.text() != "0.0" && value.text() != "false";
}

const Family& family_of(ConfigKeys& keys) {
  const Field type = keys[{"model_type"}];
  if (!type.given()) return lookup(families(), keys[{"n_embd"}].given() ? "gpt2" : "llama");
  std::vector<std::string> names;
  for (const Family& family : families()) {
    if (family.name == lower_case(type.text("a name"))) return family;
    names.push_back(family.name);
  }
  type.refuse(fmt::format("{} is not supported; name the one of {} whose layers are most like its own",
                          quote(type.text("a name")), listed(names, "or")));
}

void read_attention(ConfigKeys& keys, const Family& family, Architecture& model) {
  model.heads = keys.required({"num_attention_heads", "n_head"}, max_heads);
  model.kv_heads = keys.count({"num_key_value_heads"}, max_heads, model.heads);
  model.head_size =
      keys.count({"head_dim"}, max_heads, model.hidden % model.heads == 0 ? model.hidden / model.heads : 0);
  model.qkv_bias = keys.is_set("attention_bias", model.qkv_bias);
  model.output_bias = keys.is_set("attention_bias", model.output_bias);
  const Field window = keys[{"sliding_window"}];
  if (keys.is_set("use_sliding_window", family.slides) && window.given())
    whole64(1, max_tokens).read(window, model.sliding_window);
}

void read_mlp(ConfigKeys& keys, const Family& family, Architecture& model) {
  const ConfigKeys::Spellings experts = {"num_local_experts", "num_experts", "n_routed_experts"};
  const bool sparse = family.has_experts || says_something(keys[experts].value());
  const ConfigKeys::Spellings width = {"intermediate_size", "n_inner"};
  model.mlp = keys.count(width, max_width, model.gated_mlp ? 0 : 4 * model.hidden);
  if (sparse) model.mlp = keys.count({"moe_intermediate_size"}, max_width, model.mlp);
  if (model.mlp == 0) model.mlp = keys.required(width, max_width);
  model.mlp_bias = keys.is_set("mlp_bias", model.mlp_bias);
  if (!sparse) return;
  model.experts = keys.required(experts, max_experts);
  model.experts_per_token = keys.required({"num_experts_per_tok"}, max_experts);
  for (const Field& mixed : {keys[{"decoder_sparse_step"}], keys[{"mlp_only_layers"}]})
    if (!mixed.value().items().empty() || (mixed.value().is_scalar() && mixed.value().text() != "1"))
      mixed.refuse(
          "dense layers between those with experts are not supported; remove this key to give every layer "
          "experts");
}

void check_shape(ConfigKeys& keys, const Field& config, const Architecture& model) {
  if (model.head_size == 0)
    keys[{"num_attention_heads", "n_head"}].refuse(
        fmt::format("{} heads do not divide the hidden size of {}; correct one, or give head_dim",
                    model.heads, model.hidden));
  if (model.heads % model.kv_heads != 0)
    config["num_key_value_heads"].refuse(fmt::format("this must divide the {} attention heads", model.heads));
  if (model.experts_per_token > std::max<uint64_t>(model.experts, 1))
    config["num_experts_per_tok"].refuse(
        fmt::format("this cannot be more than the {} experts", model.experts));
  const auto layer = static_cast<double>(model.dense_layer_parameters() + model.expert_layer_parameters());
  if (layer * static_cast<double>(model.layers) > max_parameters)
    config.refuse("the model has more than the limit of 10^15 parameters; check its sizes");
}

Architecture read_shape(ConfigKeys& keys, const TransformerSettings& settings) {
  const Family& family = family_of(keys);
  Architecture model = family.traits;
  model.hidden = keys.required({"hidden_size", "n_embd"}, max_width);
  model.layers = keys.required({"num_hidden_layers", "n_layer"}, max_layers);
  model.vocabulary = keys.count({"vocab_size"}, max_tokens, model.vocabulary);
  model.tied_embeddings = keys.is_set("tie_word_embeddings", model.tied_embeddings);
  read_attention(keys, family, model);
  read_mlp(keys, family, model);

  const uint64_t positions = keys.count({"max_position_embeddings", "n_positions"}, max_tokens, 0);
  model.sequence_length =
      settings.sequence_length.value_or(positions > 0 ? positions : model.sequence_length);
  model.flash_attention = settings.flash_attention.value_or(true);
  if (family.learns_positions) model.learned_positions = std::max(positions, model.sequence_length);
  return model;
}

/// A file may have any other key, so those that would make it another model are pointed out.
void warn_of_parts_left_out(const Field& config, const Architecture& model,
                            std::vector<std::string>& warnings) {
  const auto has = [](const std::string& key, const char* part) {
    return key.find(part) != std::string::npos;
  };
  for (const Value::Entry& entry : config.value().entries()) {
    if (!says_something(entry.value)) continue;
    const std::string& key = entry.key;
    const char* message = nullptr;
    if (key == "kv_lora_rank")
      message = "latent attention is not modelled; this model is simulated with ordinary attention";
    else if (model.experts == 0 && (has(key, "expert") || key.starts_with("moe_")))
      message =
          "this model is simulated as dense; for a mixture of experts, give num_experts and "
          "num_experts_per_tok";
    else if (has(key, "share") && (has(key, "expert") || has(key, "intermediate")))
      message = "shared experts are not modelled; this model is simulated with its routed experts alone";
    else if (model.experts > 0 &&
             (key == "first_k_dense_replace" || (key == "moe_layer_freq" && entry.value.text() != "1")))
      message =
          "dense layers among those with experts are not modelled; every layer is simulated with experts";
    if (message == nullptr) continue;
    const auto said = [&](const std::string& warning) {
      return warning.starts_with(config.place().file) && warning.ends_with(message);
    };
    if (std::ranges::none_of(warnings, said)) warnings.push_back(config.child(entry).describe(message));
  }
}

}  // namespace

std::vector<std::string> inline_config_keys() {
  // A mixture of experts is asked for every key.
  ConfigKeys keys(Field(parse_yaml("model_type: mixtral", {})));
  read_shape(keys, {});
  std::vector<std::string> names = keys_without_effect();
  names.insert(names.end(), keys.asked().begin(), keys.asked().end());
  return names;
}

Architecture read_architecture(const TransformerSettings& settings, InputFiles& files,
                               std::vector<std::string>* warnings) {
  const std::optional<FilePath>& file = settings.config.value().file;
  // JSON is YAML, and that parser knows the line of each key.
  const Field config =
      file ? Field(parse_yaml(files.read(file->path, file->named_at, max_config_bytes), {file->path}))
           : settings.config->keys;
  if (!config.value().is_map())
    throw InputError({file->path},
                     "it should be a Hugging Face config.json: a JSON object with the model's sizes");

  if (const Field inner = config["text_config"]; inner.given() && !config["num_hidden_layers"].given())
    inner.refuse("this is a multimodal model; to simulate its language model, save this part as a config");

  ConfigKeys keys(config);
  const Architecture model = read_shape(keys, settings);
  file ? keys.refuse_disguised() : keys.refuse_unknown();
  keys.refuse_missing();
  check_shape(keys, config, model);
  if (warnings != nullptr) warn_of_parts_left_out(config, model, *warnings);
  return model;
}

}  // namespace trainyard
