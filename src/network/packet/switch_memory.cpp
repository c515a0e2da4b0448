#include "network/packet/switch_memory.hpp"

#include <algorithm>

namespace trainyard::packet {

SwitchMemory::SwitchMemory(uint32_t slots, uint32_t children)
    : children_(children), slots_(slots), seen_(size_t{slots} * children) {}

SwitchMemory::Verdict SwitchMemory::contribute(uint32_t child, Packet packet) {
  Slot& slot = slots_[packet.slot()];
  if (slot.has_result && lead(packet.sequence(), slot.result) <= 0)
    return packet.sequence() == slot.result ? Verdict::answered : Verdict::stale;
  auto seen = seen_[size_t{packet.slot()} * children_ + child];
  if (seen) return slot.count == children_ ? Verdict::pending : Verdict::duplicate;
  seen = true;
  return ++slot.count == children_ ? Verdict::completes : Verdict::counted;
}

bool SwitchMemory::keep_result(Packet packet) {
  Slot& slot = slots_[packet.slot()];
  if (slot.has_result && lead(packet.sequence(), slot.result) <= 0) return false;
  slot = {.result = packet.sequence(), .has_result = true};
  std::fill_n(seen_.begin() + int64_t{packet.slot()} * children_, children_, false);
  return true;
}

}  // namespace trainyard::packet
