#include "network/packet/wires.hpp"

#include <bit>
#include <cmath>

namespace trainyard::packet {
namespace {

/// An epoch lasts up to this many ticks, about 13 days, which leaves ample room for events far ahead.
constexpr Tick epoch_ticks = Tick{1} << 60;

Tick narrow(Time time) {
  return static_cast<Tick>(time.ticks());
}

/// Where the doubling of a timeout stops. Waits that stay shorter than a queue would fill it with repeats for
/// ever, so without a buffer to limit queues they may outgrow a thousand windows on the slowest link.
Tick longest_wait(const NetworkSettings& network, const Topology& topology) {
  Time slowest;
  for (const Link& link : topology.links()) slowest = std::max(slowest, link.bandwidth.time_for(network.mtu));
  const Time queues = slowest * network.slots * (network.buffer ? 2 : 1024);
  return narrow(std::max(*network.retransmission_timeout * 8, std::min(queues, Time::s(3600))));
}

}  // namespace

Wires::Wires(const Settings& settings, const Topology& topology, const Partition& partition, uint32_t shard,
             bool priorities, std::shared_ptr<ThreadGroup> group)
    : in_switches_(narrow(partition.lookahead())),
      at_workers_(narrow(partition.lookahead())),
      topology_(topology),
      partition_(partition),
      group_(group ? std::move(group) : std::make_shared<ThreadGroup>()),
      shard_(shard),
      slots_(settings.network.slots),
      width_(narrow(partition.lookahead())),
      workers_hear_in_order_(!settings.network.retransmission_timeout),
      loss_probability_(settings.network.loss_probability),
      loss_draws_(settings.seed, Purpose::loss),
      epoch_windows_(static_cast<Window>(std::bit_floor(static_cast<uint64_t>(epoch_ticks / width_)))) {
  group_->calendars[shard] = &in_switches_;
  const NetworkSettings& network = settings.network;
  if (network.retransmission_timeout) {
    port_kind_ = PortKind::lossy;
    timeout_ = std::max(narrow(*network.retransmission_timeout), width_);
    longest_wait_ = std::max(longest_wait(network, topology), timeout_);
  }
  if (priorities) port_kind_ = PortKind::queued;
  if (network.buffer)
    buffer_packets_ = static_cast<int64_t>(std::min<uint64_t>(network.buffer->count / network.mtu, 1 << 22));

  for (LinkId id = 0; id < topology.links().size(); ++id) {
    if (shard_of_link(id) != shard) continue;
    const Link& link = topology.links()[id];
    const Port::Timing timing{narrow(link.bandwidth.time_for(network.mtu)), narrow(link.latency)};
    ports_.push_back({.timing = &*timings_.insert(timing).first});
    extras_.push_back({.link = id});
    if (loss_probability_ > 0) draw_next_loss(ports_.size() - 1);
  }
}

Exit Wires::exit_to(LinkId link, StepId next, uint32_t shard) {
  Exit exit;
  const auto before = [link](const PortExtras& port) { return port.link < link; };
  exit.port = std::partition_point(extras_.begin(), extras_.end(), before) - extras_.begin();
  exit.next = next;
  exit.kind = shard == shard_ ? Exit::Kind::local : Exit::Kind::remote;
  exit.shard = shard;
  return exit;
}

StepId Wires::open_steps(size_t count) {
  const StepId first = step_numbers_.take(count);
  steps_.resize(step_numbers_.end());
  destinations_.resize(step_numbers_.end());
  lanes_.resize(step_numbers_.end());
  // Steps that happen in other shards are open too: a waiting packet is dropped only if its next step is
  // closed.
  for (Step& opened : std::span(steps_).subspan(first, count)) opened.kind = Step::Kind::forward;
  std::fill_n(destinations_.begin() + first, count, Destination{nullptr, &in_switches_});
  return first;
}

void Wires::close_steps(StepId first, size_t count) {
  std::fill_n(steps_.begin() + first, count, Step{});
  for (Destination& destination : std::span(destinations_).subspan(first, count)) destination.join = nullptr;
  step_numbers_.retire(first, count);
}

// Between windows no packet is on its way from one shard to another, so each can find all that it must drop.
void Wires::recycle_steps() {
  const auto closed = [this](StepId id) { return steps_[id].kind == Step::Kind::closed; };
  in_switches_.drop_if(closed);
  at_workers_.drop_if(closed);
  for (const uint32_t index : backlogged_)
    extras_[index].queue.for_each([&](PortQueue::Waiting& waiting) {
      if (closed(waiting.exit.next)) waiting.exit.kind = Exit::nowhere;
    });
  step_numbers_.recycle();
}

void Wires::put_at_worker(StepId step, WorkerId worker) {
  destinations_[step].calendar = &at_workers_;
  lanes_.put_at_worker(step, worker);
}

void Wires::add_worker_exit(const Exit& exit) {
  const bool sums_locally = exit.kind == Exit::contribution && exit.join->leaders.empty();
  if (exit.kind != Exit::local && !sums_locally) workers_send_locally_ = false;
}

// One draw per loss, not per packet: the gaps between independent losses are geometric.
void Wires::draw_next_loss(uint32_t index) {
  const uint64_t packets = ports_[index].packets;
  const double gap =
      std::log(loss_draws_.uniform({0, extras_[index].link, packets})) / std::log1p(-loss_probability_);
  extras_[index].next_loss = packets + 1 + static_cast<uint64_t>(std::min(gap, 1e18));
}

void Wires::start_timer(Tick now, StepId step, Packet packet, uint32_t tries, const Exit& exit) {
  Tick wait = timeout_;
  if (tries > 1) {
    for (uint32_t doubling = 1; doubling < tries && wait < longest_wait_; ++doubling) wait *= 2;
    wait = std::min(wait, longest_wait_);
    // Timers that ran in step would let the same repeats fill a small buffer every time.
    const uint64_t which = uint64_t{packet.sequence} << 32 | tries;
    wait += static_cast<Tick>(loss_draws_.below(wait / 4 + 1, {1, extras_[exit.port].link, which}));
  }
  // The count wraps to a value whose wait is still the longest.
  packet.priority = tries < Packet::max_priority ? tries : 64;
  packet.repeat = 0;
  schedule_at_worker(now + wait, step, packet);
}

void Wires::report(Tick at, CommunicatorId id, MemberId member) {
  arrivals_->push_back({epoch_time_ + Time::ps(at), id, member});
}

Tick Wires::epoch_shift(Window window) const {
  // After four epochs everything remembered is in the past, so a longer gap needs no larger shift.
  return std::min(epoch_of(window) - epoch_, 4 * epoch_windows_) * width_;
}

void Wires::move_epoch(Window window) {
  const Tick shift = epoch_shift(window);
  for (size_t index = 0; index < ports_.size(); ++index) {
    Port& port = ports_[index];
    if (port.free > 0) extras_[index].busy_until = epoch_time_ + Time::ps(port.free);
    port.free = rebased(port.free, shift);
  }
  epoch_ = epoch_of(window);
  epoch_time_ = partition_.start_of(epoch_);
}

size_t Wires::begin_window(Window window, std::span<Batch> outgoing, std::vector<Arrival>& arrivals) {
  if (step_numbers_.worth_recycling()) recycle_steps();
  if (epoch_of(window) != epoch_) move_epoch(window);
  window_ = window;
  window_start_ = (window - epoch_) * width_;
  earliest_crossing_ = INT64_MAX;
  outgoing_ = outgoing;
  arrivals_ = &arrivals;
  return in_switches_.turn_to(window, window_start_) + at_workers_.turn_to(window, window_start_);
}

ShardCounts Wires::counts() const {
  ShardCounts counts{.accepted = accepted_};
  for (size_t index = 0; index < ports_.size(); ++index) {
    const Port& port = ports_[index];
    const PortExtras& extras = extras_[index];
    counts.ports.push_back({extras.link, port.packets, extras.drops, extras.repeats,
                            divide_up(port.peak_backlog, port.timing->wire),
                            port.free > 0 ? epoch_time_ + Time::ps(port.free) : extras.busy_until});
  }
  return counts;
}

}  // namespace trainyard::packet
