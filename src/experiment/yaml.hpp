#pragma once

#include <string>
#include <string_view>

#include "experiment/value.hpp"

namespace trainyard {

/// Parses one YAML document, within the limits on nesting and aliases. Values get line numbers if `numbered`.
Value parse_yaml(std::string_view bytes, Source source, bool numbered = true);

/// A document that parses to the same value.
std::string to_yaml(const Value& value);

/// The same on one line.
std::string to_inline_yaml(const Value& value);

}  // namespace trainyard
