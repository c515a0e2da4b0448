#pragma once

#include <string>
#include <vector>

#include "experiment/field.hpp"
#include "transformer/architecture.hpp"

namespace trainyard {

/// The well-known models that an experiment may name without a config.
const std::vector<std::string>& built_in_shape_names();

/// The keys of one of those.
Field built_in_config(const std::string& name);

/// One of those, at the sequence length that it was mainly pre-trained with.
const Architecture& built_in_shape(const std::string& name);

}  // namespace trainyard
