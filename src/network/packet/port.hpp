#pragma once

#include <vector>

#include "core/ring_buffer.hpp"
#include "network/packet/steps.hpp"

namespace trainyard::packet {

/// A link's output port. While all packets have one priority it needs no queue: a packet's departure is known
/// as it arrives.
struct alignas(32) Port {
  /// Ports of one kind of link share this, to keep more of them in the cache.
  struct Timing {
    Tick wire = 0;
    Tick latency = 0;
    auto operator<=>(const Timing&) const = default;
  };
  Tick free = 0;  ///< When the last packet that it has begun, or is committed to, will have left.
  Tick peak_backlog = 0;
  uint64_t packets = 0;
  const Timing* timing = nullptr;
};

/// The packets that wait at a port with priorities.
class PortQueue {
 public:
  struct Waiting {
    Exit exit;  ///< Valid only while its next step is open.
    Packet packet;
  };

  size_t size() const { return size_; }

  void push(const Waiting& waiting) {
    const uint16_t priority = waiting.packet.priority;
    size_t place = used_;
    while (place > 0 && levels_[place - 1].priority < priority) --place;
    Level& level = place > 0 && levels_[place - 1].priority == priority ? levels_[place - 1]
                                                                        : add_level(place, priority);
    level.packets.push(waiting);
    ++size_;
  }

  /// Removes the oldest packet of the lowest priority number.
  Waiting pop() {
    Level& level = levels_[used_ - 1];
    const Waiting waiting = level.packets.front();
    level.packets.pop();
    if (level.packets.empty()) --used_;
    --size_;
    return waiting;
  }

  template <class Function>
  void for_each(Function visit) {
    for (Level& level : levels_)
      for (uint64_t number = level.packets.first(); number < level.packets.end(); ++number)
        visit(level.packets[number]);
  }

 private:
  struct Level {
    RingBuffer<Waiting> packets;
    uint16_t priority = 0;
  };

  Level& add_level(size_t place, uint16_t priority) {
    if (used_ == levels_.size()) levels_.emplace_back();
    for (size_t spare = used_++; spare > place; --spare) std::swap(levels_[spare], levels_[spare - 1]);
    levels_[place].priority = priority;
    return levels_[place];
  }

  std::vector<Level>
      levels_;  ///< The first `used_` hold packets, most urgent last; the rest keep their memory.
  size_t used_ = 0;
  size_t size_ = 0;
};

}  // namespace trainyard::packet
