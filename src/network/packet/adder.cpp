#include "network/packet/adder.hpp"

#include <algorithm>
#include <utility>

namespace trainyard::packet {
namespace {

/// Counts one more; on reaching `all` it begins again, and says so.
[[gnu::always_inline]] inline bool count_to(uint32_t& count, uint32_t all) {
  const bool reached = count + 1 == all;
  count = (count + 1) * !reached;
  return reached;
}

// Every part is written out, and kept only if it finishes its count: no processor would foresee a branch.
template <bool priorities, bool local>
std::span<const Part> add(std::span<const Part> parts, Part* const finished) {
  Part* next = finished;
  for (const Part& part : parts) {
    Join& join = *part.join;
    const Tick arrival = part.arrival;
    Packet packet = part.packet;
    Join::Slot& slot = join.slots[packet.slot];
    __builtin_prefetch(&slot + 4);
    if constexpr (priorities) {
      uint16_t& priority = join.priorities[packet.slot];
      if (arrival > slot.latest || (arrival == slot.latest && packet.priority > priority))
        priority = packet.priority;
      packet.priority = priority;
    }
    // A slot's earlier uses lie in the past, so its time needs no resetting.
    next->arrival = slot.latest = std::max(slot.latest, arrival);
    next->join = &join;
    next->packet = packet;
    next += local ? count_to(slot.local_parts, join.local_parts) : count_to(slot.parts, join.parts);
  }
  return {finished, next};
}

}  // namespace

void Adder::grow() {
  batch_.resize(2 * count_ + 16);
  finished_.resize(batch_.size());
}

std::span<const Part> Adder::add_contributions(bool priorities) {
  const std::span<const Part> parts(batch_.data(), std::exchange(count_, 0));
  return priorities ? add<true, true>(parts, finished_.data()) : add<false, true>(parts, finished_.data());
}

std::span<const Part> Adder::add_parts(bool priorities) {
  const std::span<const Part> parts(batch_.data(), std::exchange(count_, 0));
  return priorities ? add<true, false>(parts, finished_.data()) : add<false, false>(parts, finished_.data());
}

std::span<const Part> Adder::count_own(std::span<const Part> parts) {
  Part* next = batch_.data();
  for (const Part& part : parts) {
    const Join& join = *part.join;
    next->join = part.join;
    next->arrival = part.arrival;
    next->packet = part.packet;
    next += count_to(join.slots[part.packet.slot].parts, join.parts);
  }
  return {batch_.data(), next};
}

}  // namespace trainyard::packet
