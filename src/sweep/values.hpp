#pragma once

#include <string>
#include <vector>

#include "experiment/field.hpp"

// The values that one swept key takes.

namespace trainyard {

/// Whether `value` is a map that is meant as a range.
bool is_range(const Value& value);

/// The items of a list, the steps of a range, or a lone scalar. There is at least one.
std::vector<Value> read_values(const Field& field);

/// How many that gives, at no cost for a range.
uint64_t count_values(const Field& field);

/// Whether two values mean the same, as 1s and 1000ms do.
bool same_value(const Value& one, const Value& other);

/// `value` as tables and messages show it.
std::string shown(const Value& value);

}  // namespace trainyard
