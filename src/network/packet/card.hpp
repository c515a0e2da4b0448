#pragma once

#include "network/packet/session.hpp"

// What a card does where nothing is lost: each result or acknowledgement lets it send one more packet.

namespace trainyard::packet {

/// Whether an event at `step` only counts an acknowledgement. That needs no order among the card's other
/// events.
inline bool sends_nothing(const Step& step) {
  return step.kind == Step::Kind::acknowledge && step.sender->sent == step.sender->sendable;
}

/// Handles an event at a card or its worker. All but the commonest are left to their session.
template <PortKind kind>
[[gnu::always_inline]] inline void handle_at_card(const Step& step, Tick now, Packet packet, uint32_t slots) {
  if (step.kind == Step::Kind::answer) {
    packet = packet.later_by(slots);
  } else if (sends_nothing(step)) {
    --step.sender->unacknowledged;
    return;
  } else if (step.kind == Step::Kind::acknowledge) {
    packet = Packet(static_cast<uint32_t>(step.sender->sent++));
  } else {
    return step.session->handle_at_worker({now, &step, packet});
  }
  if constexpr (kind == PortKind::prioritised) packet = packet.with_priority(step.argument);
  step.port->accept<kind>(step, now, packet);
}

}  // namespace trainyard::packet
