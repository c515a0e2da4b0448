#pragma once

#include <string>
#include <vector>

#include "experiment/field.hpp"
#include "transformer/config_keys.hpp"

// The parts of a model that the simulator has no model of. None of them is dropped in silence.

namespace trainyard {

/// Refuses a config with a key that shows layers of a kind that is not modelled, whatever its `model_type`.
void refuse_unmodelled_parts(const Field& config);

/// Warnings of the parts beside the language model, such as a vision tower. `levels` are the whole config and
/// those nested in it, down to the language model's.
std::vector<std::string> towers_left_out(const std::vector<Field>& levels);

/// Warnings of the keys of the language model's `config` that the simulated model does not follow.
std::vector<std::string> keys_left_out(const Field& config, const ConfigKeys& keys);

}  // namespace trainyard
