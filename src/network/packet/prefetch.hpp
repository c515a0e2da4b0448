#pragma once

#include <cstddef>

namespace trainyard::packet {

inline constexpr size_t cache_line_bytes = 64;

/// Asks the processor to fetch memory into its cache. It reads nothing, so any address will do.
[[gnu::always_inline]] inline void prefetch(const void* first, size_t bytes = 1) {
#pragma GCC unroll 16
  for (size_t offset = 0; offset < bytes; offset += cache_line_bytes)
    __builtin_prefetch(static_cast<const char*>(first) + offset);
}

/// Also takes the cache line away from other cores.
[[gnu::always_inline]] inline void prefetch_to_write(const void* line) {
#if defined(__x86_64__)
  // The built-in needs a compiler flag to say this.
  asm volatile("prefetchw (%0)" : : "r"(line));
#else
  __builtin_prefetch(line, 1);
#endif
}

}  // namespace trainyard::packet
