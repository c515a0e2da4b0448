#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "network/packet/packet.hpp"
#include "network/packet/prefetch.hpp"

namespace trainyard::packet {

/// What one shard sends another in one window. Two threads use it in turn, so it shares no cache line, nor a
/// pair that is fetched together.
class alignas(128) Batch {
 public:
  /// Writer and reader fetch this many crossings ahead. A processor drops a longer burst of hints.
  static constexpr size_t lookahead = 24;

  [[gnu::always_inline]] void add(Tick at, StepId step, const Packet& packet) {
    if (end_ == limit_) [[unlikely]]
      grow();
    prefetch_to_write(end_ + lookahead, 1);
    end_->at = at;
    end_->step = step;
    end_->packet = packet;
    ++end_;
  }

  std::span<const Crossing> crossings() const { return {room_.data(), end_}; }

  /// Writes nothing if it is empty, which leaves it in the receiver's cache too.
  void clear() {
    if (end_ != room_.data()) end_ = room_.data();
  }

  /// Starts to take its memory back from the receiver's cache.
  void reclaim() const {
    if (end_ == room_.data()) return;
    prefetch_to_write(this, 1);
    prefetch_to_write(room_.data(), lookahead * sizeof(Crossing));
  }

 private:
  [[gnu::noinline]] void grow() {
    const size_t size = crossings().size();
    room_.resize(2 * size + 2 * lookahead);
    end_ = room_.data() + size;
    limit_ = room_.data() + room_.size() - lookahead;
  }

  std::vector<Crossing> room_;
  Crossing* end_ = nullptr;
  Crossing* limit_ = nullptr;
};

}  // namespace trainyard::packet
