#include "shards/window_loop.hpp"

#include <algorithm>

#include "core/causality.hpp"

namespace trainyard {
namespace {

using packet::Tick;

/// An epoch lasts about 13 days, which leaves ticks ample room for events far ahead.
constexpr Time::Ticks epoch_length = Time::Ticks{1} << 60;

/// A run may last so many times the quickest link, which keeps its count of windows within 64 bits.
constexpr Time::Ticks most_windows = Time::Ticks{1} << 62;

/// A few milliseconds of them.
constexpr int most_host_events = 8192;

}  // namespace

WindowLoop::WindowLoop(const PacketSetup& setup, PacketAccount& account)
    : parameters_(setup.parameters),
      shards_(setup, account),
      horizons_(shards_.horizons()),
      runner_(setup, shards_, account) {}

void WindowLoop::run(HostSide& hosts, Time until) {
  for (int host_events = 0; host_events < most_host_events && !runner_.is_stint_over();) {
    if (const Time next = hosts.next_time(); next < next_arrival_ && next <= until) {
      if (!hosts.handle_next()) break;
      ++host_events;
    } else if (next_arrival_ <= until && next_arrival_ < Time::never()) {
      run_window(next_arrival_, true);
      announce(hosts);
    } else {
      break;
    }
  }
  runner_.end_stint();
}

void WindowLoop::run_window(Time limit, bool with_helpers) {
  runner_.prepare_window();
  skip_to(std::min(next_event_, limit));
  horizons_.advance(tick_of(limit));
  const WindowReport report = runner_.run_window(with_helpers);

  // Only a window without events has seen everything that waits.
  next_event_ = time_of(horizons_.least());
  if (report.events == 0 && report.crossings == 0)
    next_event_ =
        report.next == packet::no_tick ? Time::never() : std::max(next_event_, time_of(report.next));
  const Time last_links_busy = std::max(time_of(horizons_.ticks()[packet::Phase::leaf_to_card]), next_event_);
  const Tick soonest = parameters_.quickest_card_link + std::min(report.time_left, parameters_.end_notice);
  next_arrival_ = std::clamp(last_links_busy + Time::ps(soonest), next_arrival_, Time::never());

  if (!report.has_completions) return;
  for (const auto& shard : shards_.shards()) {
    for (const auto& [at, communicator, member] : shard->completions)
      arrivals_.push_back({time_of(at), communicator, member});
    if (!shard->completions.empty()) shard->completions.clear();
  }
}

void WindowLoop::announce(HostSide& hosts) {
  if (arrivals_.empty()) return;
  hosts.expect(arrivals_);
  arrivals_.clear();
}

/// Nothing happens before `at`.
void WindowLoop::skip_to(Time at) {
  at = std::max(at, time_of(horizons_.least()));
  if ((at - shards_.network().epoch()).ticks() >= epoch_length) {
    if (at.ticks() / parameters_.quickest_link > most_windows)
      throw InputError({}, "the run reaches " + format_seconds(at) +
                               " s, too long for packets on links this quick; raise the latency or use "
                               "network.model: flow");
    shards_.move_epoch(Time::ps(at.ticks() / epoch_length * epoch_length));
  }
  shards_.skip_to(tick_of(at));
}

void WindowLoop::command(Time at, const packet::Step& step, uint16_t priority) {
  if (const Time served = time_of(horizons_.greatest()); at < served)
    throw CausalityError("a command to the network", served - at);
  if (next_event_ == Time::never()) skip_to(at);
  // As the last event of the tick before, it precedes every packet at its own, even in a pause.
  shards_.shard_of(step).put({tick_of(at) - 1, &step, packet::Packet(0).with_priority(priority)});
  next_event_ = std::min(next_event_, at - Time::ps(1));
  // Whatever it causes must leave one card and reach another.
  next_arrival_ = std::min(next_arrival_, at + Time::ps(parameters_.quickest_card_link) * 2);
}

void WindowLoop::pause(Time at) {
  if (at > next_arrival_) throw CausalityError("a packet before a pause", at - next_arrival_);
  if (const Time served = time_of(horizons_.greatest()); at < served)
    throw CausalityError("a pause of the network", served - at);
  while (next_event_ < at) run_window(at, false);
  runner_.end_stint();
  skip_to(at);
}

void WindowLoop::note_opening() {
  runner_.note_change();
}

void WindowLoop::note_closing() {
  if (shards_.network().sessions().empty()) next_event_ = next_arrival_ = Time::never();
}

void WindowLoop::note_traffic_from(const WindowLoop& other) {
  runner_.note_change();
  next_event_ = std::min(next_event_, other.next_event_);
  next_arrival_ = std::min(next_arrival_, other.next_arrival_);
}

}  // namespace trainyard
