// Sums of contributions, and what comes from other shards.

#include <utility>

#include "core/causality.hpp"
#include "network/packet/wires.hpp"

namespace trainyard::packet {
namespace {

/// Adds one part to its slot, and says whether it was the last. `at` and `packet` become those of the sum so
/// far.
template <bool priorities>
[[gnu::always_inline]] inline bool add_part(Join& join, Tick& at, Packet& packet) {
  Join::Slot& slot = join.slots[packet.slot];
  __builtin_prefetch(&slot + 4);
  if constexpr (priorities) {
    uint16_t& priority = join.priorities[packet.slot];
    if (at > slot.latest || (at == slot.latest && packet.priority > priority)) priority = packet.priority;
    packet.priority = priority;
  }
  // A slot's earlier uses lie in the past, so its time needs no resetting.
  at = slot.latest = std::max(slot.latest, at);
  const uint32_t parts = slot.parts + 1;
  const bool complete = parts == join.parts;
  slot.parts = parts * !complete;
  return complete;
}

}  // namespace

template <bool priorities>
void Wires::add_contributions() {
  for (const Contribution& contribution :
       std::span(contributions_).first(std::exchange(contribution_count_, 0))) {
    Join& join = *contribution.join;
    Tick at = contribution.arrival;
    Packet packet = contribution.packet;
    uint32_t& local_parts = join.slots[packet.slot].local_parts;
    const bool complete = add_part<priorities>(join, at, packet);
    if (++local_parts != join.local_parts) continue;
    local_parts = 0;
    for (const uint32_t shard : join.leaders) cross(shard, at, join.step, packet);
    if (!complete) continue;
    for (Calendar* calendar : join.calendars) calendar->schedule(at, join.step, packet);
    // Another shard of the group may have ended its window already.
    earliest_crossing_ = std::min(earliest_crossing_, at);
  }
}

void Wires::settle_joins() {
  port_kind_ == PortKind::queued ? add_contributions<true>() : add_contributions<false>();
}

template <bool priorities>
void Wires::receive_parts(std::span<const Crossing> crossings) {
  for (const Crossing& crossing : crossings) {
    if (crossing.at < window_start_ + width_) [[unlikely]]
      throw CausalityError("a packet from another shard", Time::ps(window_start_ + width_ - crossing.at));
    if (crossing.step >= destinations_.size()) [[unlikely]]
      throw RunError("another shard sent a packet of no open communicator");
    const auto [join, own_calendar] = destinations_[crossing.step];
    if (join == nullptr) {
      own_calendar->schedule(crossing.at, crossing.step, crossing.packet);
      continue;
    }
    Tick at = crossing.at;
    Packet packet = crossing.packet;
    if (add_part<priorities>(*join, at, packet))
      for (Calendar* calendar : join->calendars) calendar->schedule(at, crossing.step, packet);
  }
}

void Wires::receive(std::span<const Crossing> crossings) {
  for (size_t ahead = 0; ahead < crossings.size(); ahead += 2) __builtin_prefetch(&crossings[ahead]);
  port_kind_ == PortKind::queued ? receive_parts<true>(crossings) : receive_parts<false>(crossings);
}

}  // namespace trainyard::packet
