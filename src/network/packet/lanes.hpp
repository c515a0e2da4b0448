#pragma once

#include <array>
#include <vector>

#include "core/ids.hpp"
#include "network/packet/packet.hpp"

namespace trainyard::packet {

/// Deals steps to lanes, so that steps which share a port or any other state share a lane. A window's
/// events need an order only within each lane, which spares the sort most of its ties.
class Lanes {
 public:
  static constexpr int bits = 8;
  static constexpr size_t count = size_t{1} << bits;

  /// A switch's ports to cards, or its others. Apart, each kind makes a run of like events, whose branches
  /// the processor foresees.
  struct Side {
    NodeId node = 0;
    bool to_cards = false;
  };

  void resize(size_t steps) {
    by_node_.resize(steps);
    by_port_.resize(steps);
  }

  void put_at_worker(StepId step, WorkerId worker) { by_node_[step] = by_port_[step] = hash(worker, bits); }

  /// For a step that only sends on `link`.
  void put_at_port(StepId step, Side side, LinkId link) {
    by_node_[step] = lane_of(side.node, side);
    by_port_[step] = lane_of(link, side);
  }

  /// For a step that may use several of a switch's ports, or its memory.
  void put_at_switch(StepId step, Side side) {
    by_node_[step] = lane_of(side.node, side);
    whole_switches_ = true;
  }

  /// For a step in a switch.
  bool leads_to_cards(StepId step) const { return by_node_[step] >> (bits - 1) != 0; }

  const uint8_t* by_step() const { return (whole_switches_ ? by_node_ : by_port_).data(); }

 private:
  /// Fibonacci hashing spreads numbers of any stride evenly.
  static uint8_t hash(uint32_t number, int width) { return number * 0x9e3779b1U >> (32 - width); }
  static uint8_t lane_of(uint32_t number, Side side) {
    return hash(number, bits - 1) | (side.to_cards ? 1U << (bits - 1) : 0);
  }

  std::vector<uint8_t> by_node_;
  std::vector<uint8_t> by_port_;
  bool whole_switches_ = false;
};

}  // namespace trainyard::packet
