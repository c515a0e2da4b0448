#include "network/packet/block_pool.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <new>

namespace trainyard::packet {

// Arenas grow to the size of a huge page: events are written all over them, which small pages make slow.
void BlockPool::add_arena() {
  constexpr size_t huge_page = size_t{1} << 21;
  const size_t bytes = huge_page >> 2 * (4 - std::min<size_t>(arenas_.size(), 4));
  auto* arena =
      static_cast<std::byte*>(std::aligned_alloc(bytes == huge_page ? huge_page : block_bytes, bytes));
  if (arena == nullptr) throw std::bad_alloc();
  arenas_.emplace_back(arena, &std::free);
  if (bytes == huge_page) madvise(arena, bytes, MADV_HUGEPAGE);
  for (size_t offset = bytes; offset > 0; offset -= block_bytes)
    spare_.push_back(arena + offset - block_bytes);
}

}  // namespace trainyard::packet
