#include "network/packet/ports.hpp"

#include <algorithm>
#include <cmath>

namespace trainyard::packet {

Ports::Ports(const Settings& settings, const Topology& topology)
    : topology_(topology), network_(settings.network), loss_draws_(settings.seed, Purpose::loss) {
  if (network_.buffer)
    buffer_packets_ =
        static_cast<int64_t>(std::min<uint64_t>(network_.buffer->count / network_.mtu, 1 << 22));
}

void Ports::open(const PortCounts& counts, Time epoch) {
  if (vacant_.empty()) {
    vacant_.push_back(ports_.size());
    ports_.emplace_back();
    extras_.emplace_back();
  }
  const uint32_t index = vacant_.back();
  vacant_.pop_back();
  index_of_.emplace(counts.link, index);
  const Link& link = topology_.links()[counts.link];
  const Port::Timing timing{static_cast<Tick>(link.bandwidth.time_for(network_.mtu).ticks()),
                            static_cast<Tick>(link.latency.ticks())};
  ports_[index] = {.free = static_cast<Tick>(std::max(counts.busy_until - epoch, Time()).ticks()),
                   .peak_backlog = static_cast<Tick>(counts.peak_queue) * timing.wire,
                   .packets = counts.packets,
                   .timing = &*timings_.insert(timing).first};
  extras_[index] = {.link = counts.link,
                    .next_loss = counts.next_loss,
                    .drops = counts.drops,
                    .repeats = counts.repeats,
                    .busy_until = counts.busy_until};
  if (network_.loss_probability > 0 && counts.next_loss == 0) draw_next_loss(index);
}

PortCounts Ports::close(uint32_t index, Time epoch) {
  Port& port = ports_[index];
  for (PortQueue& queue = extras_[index].queue; queue.size() != 0;) {
    port.free += port.timing->wire;
    ++port.packets;
    loses(index, queue.pop().packet);
  }
  index_of_.erase(extras_[index].link);
  vacant_.push_back(index);
  return counts(index, epoch);
}

PortCounts Ports::counts(uint32_t index, Time epoch) const {
  const Port& port = ports_[index];
  const Extras& extras = extras_[index];
  return {.link = extras.link,
          .packets = port.packets,
          .drops = extras.drops,
          .repeats = extras.repeats,
          .peak_queue = divide_up(port.peak_backlog, port.timing->wire),
          .next_loss = extras.next_loss,
          .busy_until = port.free > 0 ? epoch + Time::ps(port.free) : extras.busy_until};
}

void Ports::rebase(Tick shift, Time epoch) {
  for (size_t index = 0; index < ports_.size(); ++index) {
    Port& port = ports_[index];
    if (port.free > 0) extras_[index].busy_until = epoch + Time::ps(port.free);
    port.free = rebased(port.free, shift);
  }
}

// One draw per loss, not per packet: the gaps between independent losses are geometric.
void Ports::draw_next_loss(uint32_t index) {
  const uint64_t packets = ports_[index].packets;
  const double gap = std::log(loss_draws_.uniform({0, extras_[index].link, packets})) /
                     std::log1p(-network_.loss_probability);
  extras_[index].next_loss = packets + 1 + static_cast<uint64_t>(std::min(gap, 1e18));
}

}  // namespace trainyard::packet
