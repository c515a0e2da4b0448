// Sums of contributions, and what comes from other shards.

#include "core/causality.hpp"
#include "network/packet/wires.hpp"

namespace trainyard::packet {

void Wires::schedule_sums(std::span<const Part> sums) {
  for (const Part& sum : sums)
    if (sum.join->here) in_switches_.schedule(sum.arrival, sum.join->step, sum.packet);
}

void Wires::settle_joins() {
  if (adder_.empty()) return;
  const std::span<const Part> parts = adder_.add_contributions(port_kind_ == PortKind::queued);
  Tick earliest = earliest_crossing_;
  for (const Part& part : parts) {
    const Join& join = *part.join;
    join.elsewhere.for_each([&](uint32_t shard) {
      outgoing_[shard].add(part.arrival, join.step, part.packet);
      earliest = std::min(earliest, part.arrival);
    });
  }
  earliest_crossing_ = earliest;
  schedule_sums(adder_.count_own(parts));
}

void Wires::receive(std::span<const Crossing> crossings) {
  prefetch_to_read(crossings.data(), Batch::lookahead * sizeof(Crossing));
  for (const Crossing& crossing : crossings) {
    prefetch_to_read(&crossing + Batch::lookahead, 1);
    if (crossing.at < window_start_ + width_) [[unlikely]]
      throw CausalityError("a packet from another shard", Time::ps(window_start_ + width_ - crossing.at));
    if (crossing.step >= destinations_.size()) [[unlikely]]
      throw RunError("another shard sent a packet of no open communicator");
    const auto [join, calendar] = destinations_[crossing.step];
    if (join == nullptr)
      calendar->schedule(crossing.at, crossing.step, crossing.packet);
    else
      adder_.put(*join, crossing.at, crossing.packet);
  }
  schedule_sums(adder_.add_parts(port_kind_ == PortKind::queued));
}

}  // namespace trainyard::packet
