#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "core/errors.hpp"

// The limits on a YAML document's size. The parser takes seconds to reach the end of a large file, so a quick
// scan goes first. It may count too little, never too much, and the parser has the last word.

namespace trainyard {

/// With aliases spelt out.
struct YamlSize {
  size_t values = 1;
  size_t depth = 0;
};

struct YamlScan {
  YamlSize size;
  std::vector<std::string_view>
      gaps;  ///< The long stretches of nothing but comments and white space, in order.
};

/// What a scalar counts as beyond one value: an alias of a long one is as costly as one of a long list.
inline size_t extra_values_of(std::string_view scalar) {
  return scalar.size() / 64;
}

/// Throws InputError where `text` passes a limit. `start` is its first line, or line 0 if lines go unnamed.
YamlScan scan_yaml(std::string_view text, const Place& start);

InputError nested_too_deep(const Place& place);
InputError too_many_values(const Place& place);
InputError value_too_long(const Place& place);

}  // namespace trainyard
