#include "network/packet/packet_queue.hpp"

#include <utility>

#include "network/packet/prefetch.hpp"

namespace trainyard::packet {

PacketQueue::~PacketQueue() {
  for (Block* block = first_block(); block != nullptr;) SpareMemory::free(std::exchange(block, block->next));
}

void PacketQueue::swap(PacketQueue& other) noexcept {
  std::swap(first_, other.first_);
  std::swap(end_, other.end_);
  std::swap(size_, other.size_);
  std::swap(taken_from_first_, other.taken_from_first_);
  std::swap(room_in_last_, other.room_in_last_);
}

void PacketQueue::add_block(SpareMemory& memory) {
  auto* const block = static_cast<Block*>(memory.take(0));
  block->next = nullptr;
  if (empty())
    first_ = block->packets;
  else
    last_block()->next = block;
  end_ = block->packets;
  room_in_last_ = per_block;
}

void PacketQueue::drop_block(SpareMemory& memory) {
  Block* const dropped = first_block();
  Block* const next = dropped->next;
  memory.give_back(dropped, 0);
  taken_from_first_ = 0;
  if (empty()) {
    first_ = end_ = nullptr;
    room_in_last_ = 0;
    return;
  }
  first_ = next->packets;
  // Queues hold far more packets than the cache does.
  if (const Block* coming = next->next) prefetch(coming, sizeof(Block));
}

void PacketQueue::redirect(const Session& session, const Step& instead) {
  for (Block* block = first_block(); block != nullptr; block = block->next)
    for (Waiting& waiting : std::span(block == first_block() ? first_ : block->packets,
                                      block->next == nullptr ? end_ : block->packets + per_block))
      if (waiting.step->session == &session) waiting.step = &instead;
}

}  // namespace trainyard::packet
