#pragma once

#include <algorithm>
#include <vector>

namespace trainyard {

/// Leaves each value once, in rising order.
template <class Value>
void sort_uniquely(std::vector<Value>& values) {
  std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

/// Whether two rising sequences have a value in common.
template <class Value>
bool overlap(const std::vector<Value>& left, const std::vector<Value>& right) {
  auto a = left.begin();
  auto b = right.begin();
  while (a != left.end() && b != right.end()) {
    if (*a == *b) return true;
    *a < *b ? ++a : ++b;
  }
  return false;
}

}  // namespace trainyard
