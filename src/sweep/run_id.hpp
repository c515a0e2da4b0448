#pragma once

#include <array>
#include <map>
#include <string>

#include "experiment/experiment.hpp"

namespace trainyard {

/// The start of the fingerprint of a run's experiment and input files. It is part of the sweep's format: a
/// later release must give a run the same one.
struct RunId {
  std::array<char, 16> digits{};

  std::string text() const { return {digits.data(), digits.size()}; }
  auto operator<=>(const RunId&) const = default;
};

/// The fingerprint of each input file, by path.
using Fingerprints = std::map<std::string, std::string>;

RunId identify(const Experiment& experiment, const Fingerprints& inputs);

}  // namespace trainyard
