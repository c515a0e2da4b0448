#pragma once

#include <cstddef>

// Hints to the processor. They never read or write, so any address will do.

namespace trainyard::packet {

inline constexpr size_t cache_line_bytes = 64;

[[gnu::always_inline]] inline void prefetch_to_read(const void* first, size_t bytes) {
#pragma GCC unroll 16
  for (size_t offset = 0; offset < bytes; offset += cache_line_bytes)
    __builtin_prefetch(static_cast<const char*>(first) + offset);
}

/// Also takes the memory away from other cores' caches.
[[gnu::always_inline]] inline void prefetch_to_write(const void* first, size_t bytes) {
  for (size_t offset = 0; offset < bytes; offset += cache_line_bytes) {
    const char* line = static_cast<const char*>(first) + offset;
#if defined(__x86_64__)
    // The built-in needs a compiler flag to say this.
    asm volatile("prefetchw (%0)" : : "r"(line));
#else
    __builtin_prefetch(line, 1);
#endif
  }
}

}  // namespace trainyard::packet
