#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace trainyard::packet {

inline constexpr size_t sums_at_once = 8;

/// Replaces each of `counts`, whose size is a multiple of `sums_at_once`, by the sum of those before it. It
/// uses AVX2 where the processor has it.
void replace_by_sums_before(std::span<uint32_t> counts);

}  // namespace trainyard::packet
