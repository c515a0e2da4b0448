#pragma once

#include "network/packet/exit.hpp"
#include "network/packet/inlet.hpp"

namespace trainyard::packet {

/// Finishes `step` for a packet that has just entered a link, and reaches its far end `at`. Nothing on a link
/// can delay a packet, so there is no event for its end.
template <PortKind kind>
[[gnu::always_inline]] inline void cross_link(const Step& step, Tick at, Packet packet) {
  if (step.kind <= Step::Kind::acknowledge ||
      (step.kind == Step::Kind::ordered_result && lead(packet.sequence(), step.argument) < 0)) {
    take_exit<kind>(step.only_exit, at, packet);
  } else if (step.kind == Step::Kind::result || step.kind == Step::Kind::ordered_result) {
    Inlet& inlet = *step.inlet;
    if (step.kind == Step::Kind::ordered_result) inlet.insert_all_before(packet.sequence());
    if (!inlet.insert(packet.sequence())) return;
    if (lead(packet.sequence(), inlet.answered_before) < 0) take_exit<kind>(step.only_exit, at, packet);
    inlet.check(at);
  } else if (step.kind == Step::Kind::data) {
    Inlet& inlet = *step.inlet;
    take_exit<kind>(step.only_exit, at + inlet.acknowledgement_delay, packet);
    if (inlet.insert(packet.sequence())) inlet.check(at);
  } else if (step.kind == Step::Kind::multicast) {
    for (const Exit& exit : std::span(step.several_exits, step.exit_count)) take_exit<kind>(exit, at, packet);
  } else if (step.kind == Step::Kind::spray) {
    take_exit<kind>(step.several_exits[packet.sequence() / step.argument % step.exit_count], at, packet);
  }
}

}  // namespace trainyard::packet
