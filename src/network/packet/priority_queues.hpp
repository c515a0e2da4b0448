#pragma once

#include <utility>
#include <vector>

#include "network/packet/packet_queue.hpp"

namespace trainyard::packet {

/// The packets that wait at a port with priorities.
class PriorityQueues {
 public:
  uint64_t size() const { return size_; }

  [[gnu::always_inline]] void push(const Step* step, Packet packet, SpareMemory& memory) {
    (packet.priority() == first_.priority ? first_.queue : queue_of(packet.priority()))
        .push(step, packet, memory);
    ++size_;
  }

  /// Removes the oldest packet of the lowest priority number.
  [[gnu::always_inline]] PacketQueue::Waiting pop(SpareMemory& memory) {
    const PacketQueue::Waiting waiting = first_.queue.pop(memory);
    if (--size_ != 0 && first_.queue.empty()) [[unlikely]] {
      first_ = std::move(later_.back());
      later_.pop_back();
    }
    return waiting;
  }

  /// Gives the packets of `session` the step `instead`.
  void redirect(const Session& session, const Step& instead) {
    first_.queue.redirect(session, instead);
    for (Level& level : later_) level.queue.redirect(session, instead);
  }

 private:
  struct Level {
    PacketQueue queue;
    uint16_t priority = 0;
  };

  PacketQueue& queue_of(uint16_t priority) {
    if (size_ == 0 || priority < first_.priority) {
      if (size_ != 0) later_.push_back(std::move(first_));
      first_ = {.priority = priority};
      return first_.queue;
    }
    auto after = later_.end();
    while (after != later_.begin() && after[-1].priority < priority) --after;
    if (after != later_.begin() && after[-1].priority == priority) return after[-1].queue;
    return later_.insert(after, {.priority = priority})->queue;
  }

  Level first_;  ///< The most urgent. It is empty only if all are.
  uint64_t size_ = 0;
  std::vector<Level> later_;  ///< The others that have packets, most urgent last.
};

}  // namespace trainyard::packet
