#pragma once

#include "experiment/transformer_settings.hpp"
#include "transformer/architecture.hpp"
#include "transformer/config_keys.hpp"

namespace trainyard {

/// The model that `keys` describe, run as `settings` say. Throws InputError.
Architecture architecture_from_keys(ConfigKeys& keys, const TransformerSettings& settings);

}  // namespace trainyard
