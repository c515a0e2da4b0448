#pragma once

#include <bit>

#include "network/packet/packet.hpp"

namespace trainyard::packet {

/// A packet that reaches a step. Events that share a port are ordered by time, step and packet, none of which
/// depends on shards.
struct Event {
  static constexpr int step_bits = 26;
  static constexpr int offset_bits = 25;
  static constexpr int bin_shift = step_bits + offset_bits;

  /// From the top: a bin, which only EventSorter sets; the time within its window; the step.
  uint64_t key = 0;
  Packet packet;

  static Event at(uint64_t offset, StepId step, const Packet& packet) {
    return {offset << step_bits | step, packet};
  }

  Tick offset() const { return static_cast<Tick>(key >> step_bits) & ((Tick{1} << offset_bits) - 1); }
  StepId step() const { return static_cast<StepId>(key) & ((StepId{1} << step_bits) - 1); }

  friend bool operator<(const Event& a, const Event& b) {
    if (a.key != b.key) [[likely]]
      return a.key < b.key;
    return std::bit_cast<uint64_t>(a.packet) < std::bit_cast<uint64_t>(b.packet);
  }
};

}  // namespace trainyard::packet
