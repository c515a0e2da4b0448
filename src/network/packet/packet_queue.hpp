#pragma once

#include "network/packet/spare_memory.hpp"
#include "network/packet/step.hpp"

namespace trainyard::packet {

/// Packets that wait at a port, oldest first, in a chain of small blocks.
class PacketQueue {
 public:
  struct Waiting {
    const Step* step;
    Packet packet;
  };

  PacketQueue() = default;
  PacketQueue(PacketQueue&& other) noexcept { swap(other); }
  PacketQueue& operator=(PacketQueue&& other) noexcept {
    swap(other);
    return *this;
  }
  ~PacketQueue();

  bool empty() const { return size_ == 0; }
  uint32_t size() const { return size_; }

  [[gnu::always_inline]] void push(const Step* step, Packet packet, SpareMemory& memory) {
    if (room_in_last_ == 0) [[unlikely]]
      add_block(memory);
    *end_++ = {step, packet};
    --room_in_last_;
    ++size_;
  }

  [[gnu::always_inline]] Waiting pop(SpareMemory& memory) {
    const Waiting waiting = *first_++;
    --size_;
    if (++taken_from_first_ == per_block || size_ == 0) [[unlikely]]
      drop_block(memory);
    return waiting;
  }

  /// Gives the packets of `session` the step `instead`.
  void redirect(const Session& session, const Step& instead);

 private:
  static constexpr uint16_t per_block = SpareMemory::least_bytes / sizeof(Waiting) - 1;

  struct Block {
    Waiting packets[per_block];
    Block* next;
  };

  // A block begins with its packets.
  Block* first_block() const { return reinterpret_cast<Block*>(first_ - taken_from_first_); }
  Block* last_block() const { return reinterpret_cast<Block*>(end_ + room_in_last_ - per_block); }

  void swap(PacketQueue& other) noexcept;
  void add_block(SpareMemory& memory);
  void drop_block(SpareMemory& memory);

  Waiting* first_ = nullptr;
  Waiting* end_ = nullptr;
  uint32_t size_ = 0;
  uint16_t taken_from_first_ = 0;
  uint16_t room_in_last_ = 0;
};

}  // namespace trainyard::packet
