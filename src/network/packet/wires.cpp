#include "network/packet/wires.hpp"

#include <bit>

namespace trainyard::packet {
namespace {

/// An epoch lasts up to this many ticks, about 13 days, which leaves ample room for events far ahead.
constexpr Tick epoch_ticks = Tick{1} << 60;

Tick narrow(Time time) {
  return static_cast<Tick>(time.ticks());
}

/// Where the doubling of a timeout stops. Waits that stay shorter than a queue would fill it with repeats for
/// ever, so without a buffer to limit queues they may outgrow a thousand windows on the slowest link.
Tick longest_wait(const NetworkSettings& network, const Partition& partition) {
  const Time queues = partition.slowest_wire() * network.slots * (network.buffer ? 2 : 1024);
  return narrow(std::max(*network.retransmission_timeout * 8, std::min(queues, Time::s(3600))));
}

}  // namespace

Wires::Wires(const Settings& settings, const Topology& topology, const Partition& partition, uint32_t shard,
             bool priorities, Window window)
    : in_switches_(narrow(partition.lookahead())),
      at_workers_(narrow(partition.lookahead())),
      ports_(settings, topology),
      topology_(topology),
      partition_(partition),
      shard_(shard),
      slots_(settings.network.slots),
      width_(narrow(partition.lookahead())),
      workers_hear_in_order_(!settings.network.retransmission_timeout),
      timer_draws_(settings.seed, Purpose::loss),
      epoch_windows_(static_cast<Window>(std::bit_floor(static_cast<uint64_t>(epoch_ticks / width_)))) {
  const NetworkSettings& network = settings.network;
  if (network.retransmission_timeout) {
    port_kind_ = PortKind::lossy;
    timeout_ = std::max(narrow(*network.retransmission_timeout), width_);
    longest_wait_ = std::max(longest_wait(network, partition), timeout_);
  }
  if (priorities) port_kind_ = PortKind::queued;
  turn_to(window);
}

std::optional<PortCounts> Wires::release_port(LinkId link) {
  const uint32_t index = ports_.index_of(link);
  Ports::Extras& extras = ports_.extras(index);
  if (--extras.users > 0) return std::nullopt;
  if (extras.listed) std::erase(backlogged_, index);
  return ports_.close(index, epoch_time_);
}

void Wires::take_packets(Wires& old, std::span<const StepId> new_steps) {
  old.in_switches_.copy_to(in_switches_, new_steps);
  old.at_workers_.copy_to(at_workers_, new_steps);
  for (const uint32_t old_index : old.backlogged_) {
    Ports::Extras& from = old.ports_.extras(old_index);
    if (!ports_.has(from.link)) continue;
    const uint32_t index = ports_.index_of(from.link);
    Ports::Extras& to = ports_.extras(index);
    std::swap(to.queue, from.queue);
    to.queue.for_each([&](PortQueue::Waiting& waiting) {
      Exit& exit = waiting.exit;
      if (new_steps[exit.next] == no_step) exit.kind = Exit::nowhere;
      exit.next = exit.kind == Exit::nowhere ? 0 : new_steps[exit.next];
      exit.port = index;
    });
    to.listed = true;
    backlogged_.push_back(index);
    next_departure_ = std::min(next_departure_, ports_[index].free);
  }
}

Exit Wires::exit_to(LinkId link, StepId next, uint32_t shard) {
  Exit exit;
  exit.port = ports_.index_of(link);
  exit.next = next;
  exit.kind = shard == shard_ ? Exit::Kind::local : Exit::Kind::remote;
  exit.shard = shard;
  return exit;
}

void Wires::open_steps(Session& session, StepId first, size_t count) {
  sessions_.push_back(&session);
  steps_.resize(std::max(steps_.size(), first + count));
  destinations_.resize(steps_.size());
  lanes_.resize(steps_.size());
  // Steps that happen in other shards are open too: a waiting packet is dropped only if its next step is
  // closed.
  for (Step& opened : std::span(steps_).subspan(first, count)) opened.kind = Step::Kind::forward;
  std::fill_n(destinations_.begin() + first, count, Destination{nullptr, &in_switches_});
}

void Wires::close_steps(const Session& session, StepId first, size_t count) {
  std::fill_n(steps_.begin() + first, count, Step{});
  for (Destination& destination : std::span(destinations_).subspan(first, count)) destination.join = nullptr;
  std::erase(sessions_, &session);
}

void Wires::put_at_worker(StepId step, WorkerId worker) {
  destinations_[step].calendar = &at_workers_;
  lanes_.put_at_worker(step, worker);
}

void Wires::add_worker_exit(const Exit& exit) {
  const bool sums_locally = exit.kind == Exit::contribution && exit.join->elsewhere.empty();
  if (exit.kind != Exit::local && !sums_locally) workers_send_locally_ = false;
}

void Wires::start_timer(Tick now, StepId step, Packet packet, uint32_t tries, const Exit& exit) {
  Tick wait = timeout_;
  if (tries > 1) {
    for (uint32_t doubling = 1; doubling < tries && wait < longest_wait_; ++doubling) wait *= 2;
    wait = std::min(wait, longest_wait_);
    // Timers that ran in step would let the same repeats fill a small buffer every time.
    const uint64_t which = uint64_t{packet.sequence} << 32 | tries;
    wait += static_cast<Tick>(timer_draws_.below(wait / 4 + 1, {1, ports_.extras(exit.port).link, which}));
  }
  // The count wraps to a value whose wait is still the longest.
  packet.priority = tries < Packet::max_priority ? tries : 64;
  packet.repeat = 0;
  schedule_at_worker(now + wait, step, packet);
}

void Wires::report(Tick at, CommunicatorId id, MemberId member) {
  arrivals_->push_back({epoch_time_ + Time::ps(at), id, member});
}

void Wires::move_epoch(Window window) {
  // After four epochs everything remembered is in the past, so a longer gap needs no larger shift.
  const Tick shift = std::min(epoch_of(window) - epoch_, 4 * epoch_windows_) * width_;
  for (Session* session : sessions_) session->rebase(shift);
  ports_.rebase(shift, epoch_time_);
  if (next_departure_ != INT64_MAX) next_departure_ = rebased(next_departure_, shift);
  epoch_ = epoch_of(window);
  epoch_time_ = partition_.start_of(epoch_);
}

void Wires::turn_to(Window window) {
  if (epoch_of(window) != epoch_) move_epoch(window);
  window_ = window;
  window_start_ = (window - epoch_) * width_;
  in_switches_.turn_to(window, window_start_);
  at_workers_.turn_to(window, window_start_);
}

void Wires::begin_window(Window window, std::span<Batch> outgoing, std::vector<Arrival>& arrivals) {
  turn_to(window);
  earliest_crossing_ = INT64_MAX;
  outgoing_ = outgoing;
  arrivals_ = &arrivals;
}

}  // namespace trainyard::packet
