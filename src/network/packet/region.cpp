#include "network/packet/region.hpp"

#include "network/packet/card.hpp"

namespace trainyard::packet {
namespace {

// The hot loops call these. They are not lambdas, because those cannot be made inline in standard syntax.

/// Sends an event on through a switch's port, or leaves it to be sorted.
template <PortKind kind>
struct DueAtSwitch {
  [[gnu::always_inline]] void operator()(Tick now, const Step& step, Packet packet) const {
    if (step.kind == Step::Kind::closed) [[unlikely]]
      return;
    const Port::Sorting& sorting = step.port->sorting;
    if (now >= sorting.before) return step.port->accept<kind>(step, now, packet);
    sorting.inbox->push(now, &step, packet);
    // There is time to fetch its slot while it waits.
    if (step.kind == Step::Kind::forward && step.only_exit.destination->kind == Destination::Kind::sum)
      prefetch(step.only_exit.step->slots + packet.slot());
  }
};

template <PortKind kind>
struct SortedAtSwitch {
  [[gnu::always_inline]] void operator()(Tick now, const Step& step, Packet packet) const {
    if (step.kind != Step::Kind::fan_out) return step.port->accept<kind>(step, now, packet);
    for (const Exit& exit : step.exits()) exit.step->port->accept<kind>(*exit.step, now, packet);
  }
};

/// Handles an event at a card, or leaves it to be sorted.
template <PortKind kind>
struct DueAtCard {
  [[gnu::always_inline]] void operator()(Tick now, const Step& step, Packet packet) const {
    if (step.kind == Step::Kind::closed) [[unlikely]]
      return;
    const Port::Sorting& sorting = step.port->sorting;
    if (now >= sorting.before || (sends_nothing(step) && sorting.inbox->events().empty()))
      handle_at_card<kind>(step, now, packet, slots);
    else
      sorting.inbox->push(now, &step, packet);
  }

  uint32_t slots;
};

template <PortKind kind>
struct SortedAtCard {
  [[gnu::always_inline]] void operator()(Tick now, const Step& step, Packet packet) const {
    handle_at_card<kind>(step, now, packet, slots);
  }

  uint32_t slots;
};

}  // namespace

Region::Region(const Parameters& parameters, Tick horizon) : parameters_(parameters) {
  calendars_.reserve(phase_count);
  for (size_t index = 0; index < phase_count; ++index) {
    calendars_.emplace_back(pool_, parameters.grids[index], horizon);
    const bool sums_at_once = is_sum_phase(static_cast<Phase>(index)) && !parameters.retransmits();
    entrances_[index] = sums_at_once ? &sums_ : &calendars_.back();
  }
}

Inbox& Region::inbox(Shared shared, uint32_t number) {
  return inboxes_.try_emplace(static_cast<uint64_t>(shared) << 32 | number, to_sort_).first->second;
}

inline bool Region::is_quiet(Phase phase, Tick horizon) {
  // A command may be due at a horizon that has not moved.
  if (phase != Phase::worker && horizon == calendar(phase).horizon() && backlogged[phase].empty())
    return true;
  if (calendar(phase).next_tick() < horizon || !backlogged[phase].empty()) return false;
  calendar(phase).skip_to(horizon);
  return true;
}

template <class Handle>
[[gnu::always_inline]] inline void Region::serve_inboxes(TickRange range, Handle handle) {
  for (Inbox* inbox : to_sort_.inboxes) {
    for (const auto& [at, step, packet] : sorter_.sorted(inbox->events(), range)) handle(at, *step, packet);
    inbox->clear();
  }
  to_sort_.inboxes.clear();
}

void Region::serve_queues(Phase phase, Tick horizon) {
  std::erase_if(backlogged[phase], [&](Port* port) {
    const Tick next = port->send_before(horizon);
    next_departure_ = std::min(next_departure_, next);
    return next == no_tick;
  });
}

template <PortKind kind>
uint64_t Region::serve_ports(Phase phase, Tick horizon) {
  const Tick first = calendar(phase).next_tick();
  const uint64_t events = calendar(phase).take_before(horizon, DueAtSwitch<kind>{});
  serve_inboxes({first, horizon}, SortedAtSwitch<kind>{});
  if constexpr (kind == PortKind::prioritised) serve_queues(phase, horizon);
  return events;
}

// What happens at a worker may send on its cards, so for this window their events are sorted with its own.
template <PortKind kind>
uint64_t Region::serve_workers(Tick horizon) {
  const Tick first = std::min(calendar(Phase::worker).next_tick(), calendar(Phase::card).next_tick());
  uint64_t events =
      calendar(Phase::worker).take_before(horizon, [horizon](Tick now, const Step& step, Packet packet) {
        if (step.kind == Step::Kind::closed) return;
        step.inbox->push(now, &step, packet);
        for (Port* card : step.session->cards_of(step.site))
          card->sorting.before = std::max(card->sorting.before, horizon);
      });
  events += calendar(Phase::card).take_before(horizon, DueAtCard<kind>{parameters_.slots});
  serve_inboxes({first, horizon}, SortedAtCard<kind>{parameters_.slots});
  if constexpr (kind == PortKind::prioritised) serve_queues(Phase::card, horizon);
  return events;
}

uint64_t Region::serve_repeating_sums(Phase phase, Tick horizon) {
  const Tick first = calendar(phase).next_tick();
  const uint64_t events = calendar(phase).take_before(horizon, [](Tick now, const Step& step, Packet packet) {
    if (step.kind != Step::Kind::closed) step.inbox->push(now, &step, packet);
  });
  serve_inboxes({first, horizon}, [](Tick now, const Step& step, Packet packet) {
    step.session->handle_in_switch({now, &step, packet});
  });
  return events;
}

template <PortKind kind>
uint64_t Region::serve_as(const ByPhase<Tick>& horizons) {
  next_departure_ = no_tick;
  uint64_t events = 0;
#pragma GCC unroll 16
  for (size_t index = 0; index < phase_count; ++index) {
    const auto phase = static_cast<Phase>(index);
    if (is_quiet(phase, horizons[phase]) &&
        (phase != Phase::card || is_quiet(Phase::worker, horizons[phase])))
      continue;
    if (is_sum_phase(phase))
      events += serve_repeating_sums(phase, horizons[phase]);
    else if (phase == Phase::card)
      events += serve_workers<kind>(horizons[phase]);
    else if (phase != Phase::worker)
      events += serve_ports<kind>(phase, horizons[phase]);
  }
  return events;
}

uint64_t Region::serve(const ByPhase<Tick>& horizons) {
  if (parameters_.port_kind == PortKind::plain) return serve_as<PortKind::plain>(horizons);
  if (parameters_.port_kind == PortKind::lossy) return serve_as<PortKind::lossy>(horizons);
  return serve_as<PortKind::prioritised>(horizons);
}

Tick Region::next_tick() const {
  Tick next = next_departure_;
  for (const Calendar& one : calendars_) next = std::min(next, one.next_tick());
  return next;
}

void Region::take_all(std::vector<Event>& events) {
  for (Calendar& one : calendars_) one.take_all(events);
}

void Region::skip_to(Tick horizon) {
  for (Calendar& one : calendars_) one.skip_to(horizon);
}

void Region::restart_calendars() {
  for (Calendar& one : calendars_) one.restart(0);
}

}  // namespace trainyard::packet
