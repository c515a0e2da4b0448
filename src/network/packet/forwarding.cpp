// The hot path: from a window's events, through the ports and links, to later windows' events.

#include <utility>

#include "network/packet/wires.hpp"

namespace trainyard::packet {

namespace {

/// Fetches the step of an event well ahead, and the port of a nearer one, whose step has come by now.
[[gnu::always_inline]] inline void prefetch_after(const Event* event, const Step* steps, const Port* ports) {
  __builtin_prefetch(steps + event[EventSorter::readable_beyond].step());
  __builtin_prefetch(ports + steps[event[EventSorter::readable_beyond / 2].step()].first_exit.port);
}

}  // namespace

// A packet's arrival is settled as it enters a link. The commonest exits are compiled into the loops.
[[gnu::always_inline]] inline void Wires::deliver(const Exit& exit, Tick arrival, const Packet& packet) {
  if (exit.kind == Exit::local) {
    in_switches_.schedule(arrival, exit.next, packet);
  } else if (exit.kind == Exit::contribution) {
    adder_.put(*exit.join, arrival, packet);
  } else if (exit.kind == Exit::ordered_result) {
    const int32_t left = lead(0, packet.sequence);
    if (left > static_cast<int32_t>(slots_))
      at_workers_.schedule(arrival, exit.next, packet);
    else if (left == 1)
      exit.inlet->session->reached_target(*exit.inlet, arrival);
  } else {
    deliver_otherwise(exit, arrival, packet);
  }
}

void Wires::deliver_otherwise(const Exit& exit, Tick arrival, Packet packet) {
  if (exit.kind == Exit::stream) {
    Inlet& inlet = *exit.inlet;
    if (inlet.sender_shard == shard_)
      at_workers_.schedule(arrival + inlet.acknowledgement_delay, exit.next, packet);
    else
      cross(inlet.sender_shard, arrival + inlet.acknowledgement_delay, exit.next, packet);
    if (inlet.known.insert(packet.sequence) && inlet.known.prefix() >= inlet.target)
      inlet.session->reached_target(inlet, arrival);
  } else if (exit.kind == Exit::remote) {
    cross(exit.shard, arrival, exit.next, packet);
  } else if (exit.kind == Exit::result) {
    Inlet& inlet = *exit.inlet;
    if (!inlet.known.insert(packet.sequence)) return;
    // Without timers to stop, a result matters only if its slot has another packet to send.
    if (lead(static_cast<uint32_t>(inlet.target), packet.sequence) > static_cast<int32_t>(slots_) ||
        repeats())
      at_workers_.schedule(arrival, exit.next, packet);
    if (inlet.known.prefix() >= inlet.target) inlet.session->reached_target(inlet, arrival);
  } else if (exit.kind == Exit::replicas) {
    if (exit.shards->here) in_switches_.schedule(arrival, exit.next, packet);
    for (const uint32_t shard : exit.shards->elsewhere) cross(shard, arrival, exit.next, packet);
  }
}

template <PortKind kind>
[[gnu::always_inline]] inline void Wires::send_through(const Exit& exit, Tick now, const Packet& packet) {
  if constexpr (kind == PortKind::queued) return enqueue(exit, now, packet);
  Port& port = ports_[exit.port];
  const Port::Timing timing = *port.timing;
  const Tick departure = std::max(now, port.free) + timing.wire;
  if (kind == PortKind::lossy && ports_.refuses(exit.port, departure - now)) return;
  port.free = departure;
  if (departure - now > port.peak_backlog) [[unlikely]]
    port.peak_backlog = departure - now;
  ++port.packets;
  if (kind == PortKind::lossy && ports_.loses(exit.port, packet)) return;
  deliver(exit, departure + timing.latency, packet);
}

void Wires::send(const Exit& exit, Tick now, Packet packet) {
  if (port_kind_ == PortKind::plain) return send_through<PortKind::plain>(exit, now, packet);
  if (port_kind_ == PortKind::lossy) return send_through<PortKind::lossy>(exit, now, packet);
  enqueue(exit, now, packet);
}

// A queued port has no events of its own. It catches up when a packet comes and when the window ends, which
// is soon enough, because what it sends arrives in a later window.
[[gnu::always_inline]] inline void Wires::drain(uint32_t index, Tick until) {
  Port& port = ports_[index];
  PortQueue& queue = ports_.extras(index).queue;
  while (queue.size() != 0 && port.free < until) {
    const PortQueue::Waiting waiting = queue.pop();
    port.free += port.timing->wire;
    ++port.packets;
    if ((repeats() && ports_.loses(index, waiting.packet)) ||
        steps_[waiting.exit.next].kind == Step::Kind::closed)
      continue;
    deliver(waiting.exit, port.free + port.timing->latency, waiting.packet);
  }
}

void Wires::enqueue(const Exit& exit, Tick now, Packet packet) {
  Port& port = ports_[exit.port];
  Ports::Extras& extras = ports_.extras(exit.port);
  drain(exit.port, now);
  port.free = std::max(port.free, now);
  const Tick backlog = port.free - now + static_cast<Tick>(extras.queue.size() + 1) * port.timing->wire;
  if (ports_.refuses(exit.port, backlog)) return;
  port.peak_backlog = std::max(port.peak_backlog, backlog);
  extras.queue.push({exit, packet});
  if (!std::exchange(extras.listed, true)) backlogged_.push_back(exit.port);
}

template <PortKind kind>
void Wires::run_at_workers(std::span<const Event> events) {
  const Step* const steps = steps_.data();
  for (const Event& event : events) {
    prefetch_after(&event, steps, ports_.data());
    const Step& step = steps[event.step()];
    const Tick now = window_start_ + event.offset();
    Packet packet = event.packet;
    if (step.kind == Step::Kind::answer) {
      packet.sequence += slots_;
      if constexpr (kind == PortKind::queued) packet.priority = step.argument;
      send_through<kind>(step.first_exit, now, packet);
    } else if (kind == PortKind::plain && step.kind == Step::Kind::acknowledge) {
      SendCounts& sender = *step.sender;
      if (sender.sent < sender.sendable)
        send_through<kind>(step.first_exit, now, {static_cast<uint32_t>(sender.sent++)});
      else
        --sender.unacknowledged;
    } else if (step.kind == Step::Kind::session) {
      step.session->handle(now, step.argument, packet);
    }
  }
}

template <PortKind kind>
void Wires::run_in_switches(std::span<const Event> events) {
  const Step* const steps = steps_.data();
  for (const Event& event : events) {
    prefetch_after(&event, steps, ports_.data());
    const Step& step = steps[event.step()];
    const Tick now = window_start_ + event.offset();
    const Packet& packet = event.packet;
    if (step.kind == Step::Kind::forward) [[likely]] {
      send_through<kind>(step.first_exit, now, packet);
      for (uint32_t exit = 1; exit < step.exit_count; ++exit)
        send_through<kind>(step.exits[exit], now, packet);
    } else if (step.kind == Step::Kind::session) {
      step.session->handle(now, step.argument, packet);
    } else if (step.kind == Step::Kind::spray) {
      send(step.exits[packet.sequence / step.argument % step.exit_count], now, packet);
    }
  }
}

void Wires::run_at_workers(std::span<const Event> events) {
  if (port_kind_ == PortKind::plain) return run_at_workers<PortKind::plain>(events);
  if (port_kind_ == PortKind::lossy) return run_at_workers<PortKind::lossy>(events);
  run_at_workers<PortKind::queued>(events);
}

void Wires::run_in_switches(std::span<const Event> events) {
  if (port_kind_ == PortKind::plain) return run_in_switches<PortKind::plain>(events);
  if (port_kind_ == PortKind::lossy) return run_in_switches<PortKind::lossy>(events);
  run_in_switches<PortKind::queued>(events);
}

void Wires::run_all_until(Tick at) {
  run_workers_until(at);
  run_in_switches(in_switches_.take_before(at));
  drain_all(at);
  settle_joins();
}

/// The last of `events` that only pass results to workers, and end no collective.
std::span<const Event> Wires::unawaited_among(std::span<const Event> events) const {
  if (!workers_hear_in_order_) return {};
  const auto awaited = [this](const Event& event) {
    return !lanes_.leads_to_cards(event.step()) || lead(0, event.packet.sequence) == 1;
  };
  return {std::find_if(events.rbegin(), events.rend(), awaited).base(), events.end()};
}

void Wires::begin_deferred() {
  run_in_switches(std::exchange(deferred_in_switches_, {}));
  deferred_at_workers_ =
      workers_hear_in_order_ ? at_workers_.take_rest_as_scheduled() : at_workers_.take_rest(lanes_);
}

void Wires::finish_deferred() {
  run_at_workers(std::exchange(deferred_at_workers_, {}));
  settle_joins();
}

void Wires::drain_all(Tick until) {
  next_departure_ = INT64_MAX;
  std::erase_if(backlogged_, [&](uint32_t index) {
    drain(index, until);
    Ports::Extras& extras = ports_.extras(index);
    extras.listed = extras.queue.size() != 0;
    if (extras.listed) next_departure_ = std::min(next_departure_, ports_[index].free);
    return !extras.listed;
  });
}

Window Wires::end_window(bool may_defer) {
  const bool defers = may_defer && workers_send_locally_ && port_kind_ != PortKind::queued;
  const std::span<const Event> events = in_switches_.take_rest(lanes_);
  if (defers) deferred_in_switches_ = unawaited_among(events);
  run_in_switches(events.first(events.size() - deferred_in_switches_.size()));
  settle_joins();
  if (defers && (at_workers_.rest() != 0 || !deferred_in_switches_.empty())) return window_ + 1;
  begin_deferred();
  finish_deferred();
  const Tick end = window_start_ + width_;
  drain_all(end);
  settle_joins();
  return std::min(earliest_crossing_, next_departure_) < end + width_ ? window_ + 1 : next_window();
}

Window Wires::next_window() const {
  const Tick earliest = std::min(earliest_crossing_, next_departure_);
  return std::min({in_switches_.next_window(), at_workers_.next_window(),
                   earliest == INT64_MAX ? no_window : epoch_ + earliest / width_});
}

}  // namespace trainyard::packet
