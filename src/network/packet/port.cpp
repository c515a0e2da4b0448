#include "network/packet/port.hpp"

#include "network/packet/region.hpp"

namespace trainyard::packet {
namespace {

const Step abandoned;

}  // namespace

Port::Port(const Parameters& parameters, const PortCounts& counts, Time epoch)
    : free_(ticks_of(std::max(counts.busy_until - epoch, Time()))),
      wire_(parameters.wire_time(parameters.topology.links()[counts.link])),
      latency_(ticks_of(parameters.topology.links()[counts.link].latency)),
      peak_backlog_(static_cast<Tick>(counts.peak_queue) * wire_),
      packets_(counts.packets),
      kind_(parameters.port_kind),
      may_lose_(parameters.retransmits()),
      losses_(parameters, counts),
      link_(parameters.topology.links()[counts.link]),
      busy_until_(counts.busy_until) {}

void Port::accept(const Step& step, Tick now, Packet packet) {
  if (kind_ == PortKind::plain) return accept<PortKind::plain>(step, now, packet);
  if (kind_ == PortKind::lossy) return accept<PortKind::lossy>(step, now, packet);
  enqueue(step, now, packet);
}

[[gnu::always_inline]] inline void Port::catch_up(Tick until) {
  while (queues_.size() != 0 && free_ < until) {
    const auto [step, packet] = queues_.pop(*memory_);
    free_ += wire_;
    ++packets_;
    if (!may_lose_ || !losses_.loses(packet, packets_))
      cross_link<PortKind::prioritised>(*step, free_ + latency_, packet);
  }
}

void Port::enqueue(const Step& step, Tick now, Packet packet) {
  catch_up(now);
  free_ = std::max(free_, now);
  const Tick backlog = free_ - now + static_cast<Tick>(queues_.size() + 1) * wire_;
  if (may_lose_ && losses_.refuses(backlog)) return;
  peak_backlog_ = std::max(peak_backlog_, backlog);
  queues_.push(&step, packet, *memory_);
  if (!std::exchange(is_listed_, true)) region_->backlogged[phase_of_port(link_)].push_back(this);
}

Tick Port::send_before(Tick horizon) {
  catch_up(horizon);
  is_listed_ = queues_.size() != 0;
  return is_listed_ ? free_ : no_tick;
}

void Port::abandon(const Session& session) {
  queues_.redirect(session, abandoned);
}

PortCounts Port::close(Time epoch) {
  catch_up(no_tick);
  move_to(nullptr);
  PortCounts counts = losses_.counts();
  counts.packets = packets_;
  counts.peak_queue = divide_up(peak_backlog_, wire_);
  counts.busy_until = free_ > 0 ? epoch + Time::ps(free_) : busy_until_;
  return counts;
}

void Port::rebase(Time epoch, Tick shift) {
  if (free_ > 0) busy_until_ = epoch + Time::ps(free_);
  free_ = rebased(free_, shift);
  if (sorting.before != no_tick) sorting.before = INT64_MIN;
}

bool Port::stays_in_order(const Port* feeder) {
  if (feeder_ == nullptr) feeder_ = feeder;
  return feeder != nullptr && feeder == feeder_;
}

void Port::move_to(Region* region) {
  if (region == region_) return;
  const Phase phase = phase_of_port(link_);
  if (is_listed_ && region_ != nullptr) std::erase(region_->backlogged[phase], this);
  region_ = region;
  sorting = {};
  feeder_ = nullptr;
  if (region == nullptr) return;
  memory_ = &region->memory();
  if (is_listed_) region->backlogged[phase].push_back(this);
}

}  // namespace trainyard::packet
