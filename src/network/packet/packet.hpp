#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include "core/time.hpp"

namespace trainyard::packet {

/// Picoseconds since the network's epoch, which moves on long before these overflow.
using Tick = int64_t;
inline constexpr Tick no_tick = INT64_MAX;

constexpr Tick ticks_of(Time length) {
  return static_cast<Tick>(length.ticks());
}

/// `tick` after the epoch has moved on by `shift`. Times before the epoch no longer matter.
constexpr Tick rebased(Tick tick, Tick shift) {
  return tick > shift ? tick - shift : 0;
}

/// All that the network knows of a packet, besides where it is. It is one word, which compilers keep in a
/// register.
class Packet {
 public:
  static constexpr uint16_t max_priority = 0x7fff;

  Packet() = default;
  constexpr explicit Packet(uint32_t sequence, uint16_t slot = 0) : bits_(uint64_t{sequence} << 32 | slot) {}

  /// Counts on from collective to collective, and wraps.
  constexpr uint32_t sequence() const { return static_cast<uint32_t>(bits_ >> 32); }

  /// Its place in switch memory.
  constexpr uint16_t slot() const { return static_cast<uint16_t>(bits_); }
  constexpr uint16_t priority() const { return bits_ >> 16 & max_priority; }
  constexpr bool is_repeat() const { return (bits_ & repeat_bit) != 0; }

  /// The packet `count` sequence numbers later.
  constexpr Packet later_by(uint32_t count) const { return of_bits(bits_ + (uint64_t{count} << 32)); }

  constexpr Packet with_priority(uint16_t priority) const {
    return of_bits((bits_ & ~(uint64_t{max_priority} << 16)) | uint64_t{priority} << 16);
  }
  constexpr Packet as_repeat(bool repeat) const {
    return of_bits((bits_ & ~repeat_bit) | (repeat ? repeat_bit : 0));
  }

  /// Repeats go last; then by priority, slot and sequence number.
  friend constexpr bool operator<(Packet a, Packet b) {
    return std::rotl(a.bits_, 32) < std::rotl(b.bits_, 32);
  }

 private:
  static constexpr uint64_t repeat_bit = uint64_t{1} << 31;

  static constexpr Packet of_bits(uint64_t bits) { return std::bit_cast<Packet>(bits); }

  uint64_t bits_;
};

/// What a run's ports must be able to do. The hot path is compiled for each, so a run pays only for what it
/// uses.
enum class PortKind : uint8_t {
  plain,        ///< One priority and no loss.
  lossy,        ///< One priority.
  prioritised,  ///< Priorities, and perhaps loss.
};

/// How far sequence number `a` is ahead of `b`, across the wrap.
constexpr int32_t lead(uint32_t a, uint32_t b) {
  return static_cast<int32_t>(a - b);
}

}  // namespace trainyard::packet
