#include "network/packet/port.hpp"

#include "network/packet/region.hpp"

namespace trainyard::packet {
namespace {

const Step abandoned{};

}  // namespace

Port::Port(const Parameters& parameters, const PortCounts& counts, Time epoch)
    : free_(ticks_of(std::max(counts.busy_until - epoch, Time()))),
      wire_(parameters.wire_time(parameters.topology.links()[counts.link])),
      latency_(ticks_of(parameters.topology.links()[counts.link].latency)),
      peak_backlog_(static_cast<Tick>(counts.peak_queue) * wire_),
      packets_(counts.packets),
      details_(new Details{.kind = parameters.port_kind,
                           .may_lose = parameters.retransmits(),
                           .losses = {parameters, counts},
                           .link = parameters.topology.links()[counts.link],
                           .busy_until = counts.busy_until}) {}

void Port::accept(const Step& step, Tick now, Packet packet) {
  if (details_->kind == PortKind::plain) return accept<PortKind::plain>(step, now, packet);
  if (details_->kind == PortKind::lossy) return accept<PortKind::lossy>(step, now, packet);
  enqueue(step, now, packet);
}

[[gnu::always_inline]] inline void Port::catch_up(Tick until) {
  Details& details = *details_;
  while (details.queues.size() != 0 && free_ < until) {
    const auto [step, packet] = details.queues.pop(*details.memory);
    free_ += wire_;
    ++packets_;
    if (!details.may_lose || !details.losses.loses(packet, packets_))
      cross_link<PortKind::prioritised>(*step, free_ + latency_, packet);
  }
}

void Port::enqueue(const Step& step, Tick now, Packet packet) {
  Details& details = *details_;
  catch_up(now);
  free_ = std::max(free_, now);
  const Tick backlog = free_ - now + static_cast<Tick>(details.queues.size() + 1) * wire_;
  if (details.may_lose && details.losses.refuses(backlog)) return;
  peak_backlog_ = std::max(peak_backlog_, backlog);
  details.queues.push(&step, packet, *details.memory);
  if (!std::exchange(details.is_listed, true))
    details.region->backlogged[phase_of_port(details.link)].push_back(this);
}

Tick Port::send_before(Tick horizon) {
  catch_up(horizon);
  details_->is_listed = details_->queues.size() != 0;
  return details_->is_listed ? free_ : no_tick;
}

void Port::abandon(const Session& session) {
  details_->queues.redirect(session, abandoned);
}

PortCounts Port::close(Time epoch) {
  catch_up(no_tick);
  move_to(nullptr);
  PortCounts counts = details_->losses.counts();
  counts.packets = packets_;
  counts.peak_queue = divide_up(peak_backlog_, wire_);
  counts.busy_until = free_ > 0 ? epoch + Time::ps(free_) : details_->busy_until;
  return counts;
}

void Port::rebase(Time epoch, Tick shift) {
  if (free_ > 0) details_->busy_until = epoch + Time::ps(free_);
  free_ = rebased(free_, shift);
  if (sorting.before != no_tick) sorting.before = INT64_MIN;
}

bool Port::stays_in_order(const Port* feeder) {
  if (details_->feeder == nullptr) details_->feeder = feeder;
  return feeder != nullptr && feeder == details_->feeder;
}

void Port::move_to(Region* region) {
  if (region == details_->region) return;
  const Phase phase = phase_of_port(details_->link);
  if (details_->is_listed && details_->region != nullptr)
    std::erase(details_->region->backlogged[phase], this);
  details_->region = region;
  sorting = {};
  details_->feeder = nullptr;
  if (region == nullptr) return;
  details_->memory = &region->memory();
  if (details_->is_listed) region->backlogged[phase].push_back(this);
}

}  // namespace trainyard::packet
