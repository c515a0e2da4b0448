#pragma once

#include <cstdint>
#include <vector>

#include "transformer/config_keys.hpp"

// The many ways in which a config says which of its layers differ from the others.

namespace trainyard {

constexpr uint64_t max_config_layers = 4096;
constexpr uint64_t max_config_tokens = 1 << 24;

struct LayerWindow {
  uint64_t tokens = 0;  ///< 0 for full attention.
  bool is_chunked = false;
};

std::vector<LayerWindow> windows_by_layer(const ConfigKeys& keys, uint64_t layers);

/// Whether each layer of a mixture of experts has experts.
std::vector<bool> experts_by_layer(const ConfigKeys& keys, uint64_t layers);

}  // namespace trainyard
