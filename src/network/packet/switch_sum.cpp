#include "network/packet/switch_sum.hpp"

#include "network/packet/exit.hpp"

namespace trainyard::packet {

void send_sum(const Step& sum, SumSlot& slot, Packet packet) {
  slot.missing = sum.argument;
  for (const Exit& exit : sum.exits()) take_exit(exit, slot.latest, packet.with_priority(slot.priority));
}

}  // namespace trainyard::packet
