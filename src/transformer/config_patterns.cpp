#include "transformer/config_patterns.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "experiment/schema.hpp"
#include "experiment/wording.hpp"

namespace trainyard {
namespace {

/// A longer list is cut, so that a model can be shortened by its number of layers alone.
std::vector<Field> entry_per_layer(const Field& list, uint64_t layers) {
  if (!list.value().is_list()) list.refuse_as_not("a list with an entry for each layer");
  if (list.value().items().size() < layers)
    list.refuse(fmt::format("this lists {}, but the model has {}; give an entry for each",
                            counted(list.value().items().size(), "layer"), grouped(layers)));
  std::vector<Field> entries;
  entries.reserve(layers);
  for (uint64_t layer = 0; layer < layers; ++layer) entries.push_back(list.item(layer));
  return entries;
}

/// Of a list that has one of two words for each layer: where it has `yes`.
std::vector<bool> layers_marked(const Field& list, uint64_t layers, const char* yes, const char* no) {
  const std::string expected = fmt::format("{} or {}", no, yes);
  std::vector<bool> marked;
  for (const Field& entry : entry_per_layer(list, layers)) {
    if (entry.text(expected) != yes && entry.text(expected) != no) entry.refuse_as_not(expected);
    marked.push_back(entry.text(expected) == yes);
  }
  return marked;
}

/// Of a list of layers' numbers: which it has.
std::vector<bool> layers_numbered(const Field& list, uint64_t layers) {
  std::vector<uint64_t> numbers;
  if (says_something(list.value()) || list.value().text() == "0")
    list_of(whole64(0, max_config_layers - 1), 0, max_config_layers).read(list, numbers);
  std::vector<bool> numbered(layers);
  for (const uint64_t number : numbers)
    if (number < layers) numbered[number] = true;
  return numbered;
}

/// All layers but the last of each `period`; all if that is 0.
std::vector<bool> all_but_every(uint64_t period, uint64_t layers) {
  std::vector<bool> marked(layers, true);
  for (uint64_t layer = period; period > 0 && layer <= layers; layer += period) marked[layer - 1] = false;
  return marked;
}

std::vector<bool> rotary_layers(const ConfigKeys& keys, uint64_t layers) {
  // In spite of its name, this list has a 1 for a layer with rotary positions.
  if (const Field list = keys["no_rope_layers"]; says_something(list.value()))
    return layers_marked(list, layers, "1", "0");
  return all_but_every(keys.count_or_zero("no_rope_layer_interval", max_config_layers), layers);
}

/// The pattern is a period, or letters for local and global layers that repeat.
std::vector<bool> local_layers(const ConfigKeys& keys, uint64_t layers) {
  const std::string letters = keys["sliding_window_pattern"].value().text();
  if (letters.empty() || letters.find_first_not_of("LG") != std::string::npos)
    return all_but_every(keys.count_or_zero("sliding_window_pattern", max_config_layers), layers);
  std::vector<bool> local(layers);
  for (uint64_t layer = 0; layer < layers; ++layer) local[layer] = letters[layer % letters.size()] == 'L';
  return local;
}

std::vector<bool> sliding_layers(const ConfigKeys& keys, uint64_t layers) {
  const Family& family = keys.family();
  std::vector<bool> slides = local_layers(keys, layers);
  if (family.has(Family::window_in_every_layer)) return slides;
  if (family.has(Family::window_without_rope)) {
    slides = rotary_layers(keys, layers);
    slides.flip();
  }
  const uint64_t early = keys.count_or_zero("max_window_layers", max_config_layers);
  for (uint64_t layer = 0; layer < layers; ++layer)
    if (family.has(Family::window_in_even_early_layers) ? layer % 2 == 1 || layer >= early : layer < early)
      slides[layer] = false;
  return slides;
}

LayerWindow window_of_type(const Field& type, const ConfigKeys& keys, LayerWindow sliding,
                           LayerWindow chunk) {
  const std::string& name = type.text("a kind of layer");
  if (name == "full_attention" || name == "attention") return {};
  if (name == "chunked_attention") {
    if (chunk.tokens == 0) type.refuse("this layer needs the size of a chunk; add 'attention_chunk_size'");
    return chunk;
  }
  if (name != "sliding_attention")
    type.refuse(fmt::format(
        "{} layers are not modelled; only full_attention, sliding_attention and chunked_attention are",
        quote(name)));
  if (sliding.tokens == 0 && keys.is_set("use_sliding_window", true))
    type.refuse("this layer needs the size of its window; add 'sliding_window'");
  return sliding;
}

}  // namespace

std::vector<LayerWindow> windows_by_layer(const ConfigKeys& keys, uint64_t layers) {
  const LayerWindow sliding = {
      keys.is_set("use_sliding_window", true) ? keys.count_or_zero("sliding_window", max_config_tokens) : 0};
  const LayerWindow chunk = {keys.count_or_zero("attention_chunk_size", max_config_tokens), true};
  std::vector<LayerWindow> windows;
  if (const Field types = keys["layer_types"]; says_something(types.value())) {
    for (const Field& type : entry_per_layer(types, layers))
      windows.push_back(window_of_type(type, keys, sliding, chunk));
  } else if (sliding.tokens > 0) {
    for (const bool slides : sliding_layers(keys, layers))
      windows.push_back(slides ? sliding : LayerWindow{});
  } else if (chunk.tokens > 0) {
    for (const bool rotary : rotary_layers(keys, layers)) windows.push_back(rotary ? chunk : LayerWindow{});
  }
  windows.resize(layers);
  return windows;
}

std::vector<bool> experts_by_layer(const ConfigKeys& keys, uint64_t layers) {
  if (const Field list = keys["moe_layers"]; list.given()) return layers_numbered(list, layers);
  if (const Field list = keys["mlp_layer_types"]; list.given())
    return layers_marked(list, layers, "sparse", "dense");
  if (const Field list = keys["moe_layer_freq"]; list.value().is_list())
    return layers_marked(list, layers, "1", "0");

  const uint64_t first = keys.count_or_zero("first_k_dense_replace", max_config_layers);
  uint64_t last = layers;
  if (const Field end = keys["moe_layer_end_index"]; end.given() && end.value().text() != "-1")
    whole64(0, max_config_layers).read(end, last);
  // One counts layers from 0 and the other from 1.
  const uint64_t frequency = keys.count("moe_layer_freq", max_config_layers, 1);
  const uint64_t step = keys.count("decoder_sparse_step", max_config_layers, 1);
  const std::vector<bool> dense = layers_numbered(keys["mlp_only_layers"], layers);
  std::vector<bool> sparse(layers);
  for (uint64_t layer = first; layer < std::min(layers, last + 1); ++layer)
    sparse[layer] = layer % frequency == 0 && (layer + 1) % step == 0 && !dense[layer];
  return sparse;
}

}  // namespace trainyard
