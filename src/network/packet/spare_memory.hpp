#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <new>
#include <utility>

#include "network/packet/prefetch.hpp"

namespace trainyard::packet {

/// Memory for waiting packets, in chunks of `least_bytes` times a power of two. The chunk that was given back
/// last is taken next, while it is still in the processor's cache. Any chunk may be given to any SpareMemory.
class SpareMemory {
 public:
  static constexpr size_t least_bytes = 512;

  SpareMemory() = default;
  SpareMemory(const SpareMemory&) = delete;
  SpareMemory& operator=(const SpareMemory&) = delete;
  ~SpareMemory() {
    for (Spare* chunk : spare_)
      while (chunk != nullptr) free(std::exchange(chunk, chunk->next));
  }

  static void* allocate(unsigned doublings) { return ::operator new(least_bytes << doublings, alignment); }
  static void free(void* chunk) { ::operator delete(chunk, alignment); }

  void* take(unsigned doublings) {
    Spare* const chunk = spare_[doublings];
    if (chunk == nullptr) [[unlikely]]
      return allocate(doublings);
    spare_[doublings] = chunk->next;
    prefetch(chunk->next, 2 * cache_line_bytes);
    return chunk;
  }

  void give_back(void* chunk, unsigned doublings) {
    spare_[doublings] = new (chunk) Spare{spare_[doublings]};
  }

 private:
  static constexpr std::align_val_t alignment{64};

  struct Spare {
    Spare* next;
  };

  std::array<Spare*, 40> spare_{};
};

}  // namespace trainyard::packet
