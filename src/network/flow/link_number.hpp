#pragma once

#include <cstdint>
#include <vector>

namespace trainyard::flow {

/// A link's number within one fabric, from its LinkTable.
using LinkNumber = uint32_t;

/// By a link's number in the fabric that it leaves: its number in the one that it joins, or `not_moved`.
using Renumbering = std::vector<LinkNumber>;

/// In a table from old numbers to new ones, it marks what stays behind.
constexpr uint32_t not_moved = UINT32_MAX;

}  // namespace trainyard::flow
