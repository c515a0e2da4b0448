#pragma once

#include "network/packet/calendar.hpp"
#include "network/packet/inbox.hpp"
#include "network/packet/switch_sum.hpp"

namespace trainyard::packet {

/// Sends a packet on to the step of `exit`, which it reaches `at`. The default `kind` is right for any run.
template <PortKind kind = PortKind::prioritised>
[[gnu::always_inline]] inline void take_exit(const Exit& exit, Tick at, Packet packet) {
  Destination& destination = *exit.destination;
  if (const auto ahead = static_cast<uint64_t>(at - destination.origin); ahead < destination.reach)
    static_cast<Calendar&>(destination).schedule_within_reach(ahead, exit.step, packet);
  else if (destination.kind == Destination::Kind::sum)
    add_to_sum<kind>(*exit.step, at, packet);
  else if (destination.kind == Destination::Kind::inbox)
    static_cast<Inbox&>(destination).push_for_another_core(at, exit.step, packet);
  else
    static_cast<Calendar&>(destination).schedule(at, exit.step, packet);
}

}  // namespace trainyard::packet
