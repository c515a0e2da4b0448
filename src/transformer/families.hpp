#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace trainyard {

/// What a `model_type` implies: all that the model's code knows and its config does not say.
struct Family {
  /// How it differs from Llama in ways that no key can say.
  enum Trait : uint32_t {
    ungated_mlp = 1U << 0U,  ///< Two matrices, by default 4 times as wide as the hidden size.
    dropout = 1U << 1U,
    learned_positions = 1U << 2U,
    two_spare_positions = 1U << 3U,
    needs_experts = 1U << 4U,

    norm_bias = 1U << 5U,
    weightless_norms = 1U << 6U,
    four_norms = 1U << 7U,         ///< Before and after both attention and the MLP.
    one_parallel_norm = 1U << 8U,  ///< Attention and the MLP share a norm where they run in parallel.
    embedding_norm = 1U << 9U,
    wide_qk_norm = 1U << 10U,  ///< Each head has weights of its own.
    weightless_qk_norm = 1U << 11U,

    attention_sinks = 1U << 12U,
    router_bias = 1U << 13U,
    shared_expert_gate = 1U << 14U,

    // Where there is no `layer_types`, these replace the usual rule for which layers have a window.
    window_in_every_layer = 1U << 15U,
    window_in_even_early_layers = 1U << 16U,
    window_without_rope = 1U << 17U,
  };

  struct Spelling {
    std::string_view own;  ///< A dot goes down into a map.
    std::string_view usual;
  };

  std::vector<std::string_view> types;
  uint64_t vocabulary = 0;
  uint32_t traits = 0;
  std::string_view defaults;  ///< Keys in their usual spelling, for a config that leaves them out.
  std::vector<Spelling> spellings;

  /// More defaults. A multimodal file is saved without the sizes that its language model has by default.
  std::string_view nested_defaults;

  bool has(Trait trait) const { return (traits & trait) != 0; }
};

const std::vector<Family>& families();

/// Null if no family has this `model_type`.
const Family* find_family(std::string_view type);

/// Every `model_type`, in alphabetical order.
std::vector<std::string> model_types();

}  // namespace trainyard
