#pragma once

#include <cstddef>
#include <cstdlib>
#include <memory>
#include <vector>

namespace trainyard::packet {

/// Memory for calendars, in blocks that are aligned to their size. The block that was given back last is
/// taken next, while it is still in the processor's cache.
class BlockPool {
 public:
  static constexpr size_t block_bytes = 512;

  void* take() {
    if (spare_.empty()) add_arena();
    void* const block = spare_.back();
    spare_.pop_back();
    return block;
  }

  void give_back(void* block) { spare_.push_back(block); }

 private:
  void add_arena();

  std::vector<void*> spare_;
  std::vector<std::unique_ptr<std::byte, decltype(&std::free)>> arenas_;
};

}  // namespace trainyard::packet
