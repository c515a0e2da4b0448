#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "training/data_parallel.hpp"

namespace trainyard {

/// The layers of a profile: a table with the columns elements, forward_ps, backward_ps and update_ps.
/// Adds to `warnings` what it made of a row of totals.
std::vector<Layer> read_profile(std::string_view bytes, const std::string& file,
                                std::vector<std::string>* warnings = nullptr);

/// Layers by model, then by GPU.
using Profiles = std::map<std::string, std::map<std::string, std::vector<Layer>>>;

/// The `v100` and `a100` figures were measured by Chen-Yu Ho for SwitchML-omnetpp, the `h200` ones for
/// trainyard.
const Profiles& built_in_profiles();

/// Other names that traces use, and the built-in model that each means.
const std::map<std::string, std::string>& model_aliases();

}  // namespace trainyard
