#pragma once

#include <string>
#include <vector>

#include "core/input_files.hpp"
#include "experiment/transformer_settings.hpp"
#include "transformer/architecture.hpp"

namespace trainyard {

/// The model that `settings`, which have a config, describe. Throws InputError. Adds to `warnings` the parts
/// of it that are left out.
Architecture read_architecture(const TransformerSettings& settings, InputFiles& files,
                               std::vector<std::string>* warnings = nullptr);

/// Every key that a config may have where it is written inline; some come twice.
std::vector<std::string> inline_config_keys();

}  // namespace trainyard
