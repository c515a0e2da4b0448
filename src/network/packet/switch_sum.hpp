#pragma once

#include <algorithm>

#include "network/packet/prefetch.hpp"
#include "network/packet/step.hpp"

namespace trainyard::packet {

/// One slot of a switch's part of an aggregation tree, where nothing is lost. Its sum is then a count of
/// contributions and the latest of their ticks, so they may be added early and in any order.
struct SumSlot {
  Tick latest = 0;
  uint32_t missing = 0;
  uint16_t priority = 0;  ///< Of the latest contribution.
};

/// Sends on the complete sum in `slot`, of which `packet` was a part, and empties the slot.
void send_sum(const Step& sum, SumSlot& slot, Packet packet);

/// Adds a contribution that reaches `sum`, a step of that kind, `at`.
template <PortKind kind>
[[gnu::always_inline]] inline void add_to_sum(const Step& sum, Tick at, Packet packet) {
  // A slot has left the cache by the time that it is used again.
  constexpr size_t slots_ahead = 4;
  SumSlot& slot = sum.slots[packet.slot()];
  prefetch(&slot + slots_ahead);
  if constexpr (kind == PortKind::prioritised)
    if (at > slot.latest || (at == slot.latest && packet.priority() > slot.priority))
      slot.priority = packet.priority();
  // A slot's earlier uses lie in the past, so its tick needs no resetting.
  slot.latest = std::max(slot.latest, at);
  if (--slot.missing == 0) send_sum(sum, slot, packet);
}

}  // namespace trainyard::packet
