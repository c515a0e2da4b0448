#pragma once

#include <cstddef>
#include <cstdint>

namespace trainyard::packet {

/// Picoseconds since the shards' common epoch, which moves on long before these overflow.
using Tick = int64_t;

/// `tick` after the epoch has moved on by `shift`. Times before the epoch no longer matter.
constexpr Tick rebased(Tick tick, Tick shift) {
  return tick > shift ? tick - shift : 0;
}

/// Names one thing that can happen to a communicator's packets. The same in all of an island's shards.
using StepId = uint32_t;
inline constexpr StepId no_step = UINT32_MAX;

/// All that the network knows of a packet, besides where it is.
struct Packet {
  static constexpr uint16_t max_priority = 0x7fff;

  uint32_t sequence = 0;  ///< Counts on from collective to collective, and wraps.
  uint16_t slot = 0;      ///< Its place in switch memory.
  uint16_t priority : 15 = 0;
  uint16_t repeat : 1 = 0;
};

/// How far sequence number `a` is ahead of `b`, across the wrap.
constexpr int32_t lead(uint32_t a, uint32_t b) {
  return static_cast<int32_t>(a - b);
}

/// A packet bound for a step in another shard.
struct Crossing {
  Tick at = 0;
  StepId step = 0;
  Packet packet;
};

}  // namespace trainyard::packet
