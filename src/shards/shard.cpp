#include "shards/shard.hpp"

#include <algorithm>
#include <optional>

#include "core/causality.hpp"
#include "core/stopwatch.hpp"

namespace trainyard {

using packet::Event;
using packet::Tick;

Mailbox& Shard::mailbox_to(Shard& receiver) {
  std::unique_ptr<Mailbox>& mailbox = outgoing_[receiver.index_];
  if (!mailbox) {
    mailbox = std::make_unique<Mailbox>(filled_);
    receiver.incoming_.push_back(mailbox.get());
  }
  return *mailbox;
}

void Shard::take_mail(uint64_t window, std::vector<Event>& events) {
  for (const Mailbox* mailbox : incoming_)
    std::ranges::copy(mailbox->posted_in(window), std::back_inserter(events));
  for (packet::Inbox* mailbox : std::exchange(filled_.inboxes, {})) {
    std::ranges::copy(mailbox->events(), std::back_inserter(events));
    mailbox->clear();
  }
}

void Shard::collect_mail(uint64_t window) {
  constexpr size_t events_ahead = 48;
  // Fetching from many cores at once takes little longer than from one.
  for (const Mailbox* mailbox : incoming_)
    if (const auto events = mailbox->posted_in(window); !events.empty())
      for (size_t index = 0; index < std::min(events_ahead, events.size() + 1); index += 2)
        packet::prefetch(events.data() + index);
  for (const Mailbox* mailbox : incoming_)
    for (const Event& event : mailbox->posted_in(window)) {
      packet::prefetch(&event + events_ahead);
      if (event.step->kind == packet::Step::Kind::closed) [[unlikely]]
        continue;
      if (event.at < served_[event.step->phase]) [[unlikely]]
        throw CausalityError("a packet from another shard", Time::ps(served_[event.step->phase] - event.at));
      put(event);
    }
}

Tick Shard::least_time_left(uint64_t events) {
  // A long list is not worth more than the events themselves.
  events_since_scan_ += events + 64;
  if (nearly_done.size() > events_since_scan_) return 0;
  events_since_scan_ = 0;
  Tick least = packet::no_tick;
  std::erase_if(nearly_done, [&](packet::Inlet* inlet) {
    const Tick left = inlet->time_left();
    least = std::min(least, left);
    return left == packet::no_tick;
  });
  return least;
}

WindowReport Shard::run(const Window& window, bool timed) {
  const double began = wall_log_.begin();
  std::optional<Stopwatch> stopwatch;
  if (timed) stopwatch.emplace();
  collect_mail(window.number - 1);
  served_ = window.horizons;
  WindowReport report{.events = serve(served_)};
  for (packet::Inbox* mailbox : filled_.inboxes)
    report.crossings += static_cast<Mailbox*>(mailbox)->post(window.number);
  filled_.inboxes.clear();
  if (report.events == 0) report.next = next_tick();
  report.time_left = least_time_left(report.events);
  report.has_completions = !completions.empty();
  if (stopwatch) report.seconds = report.most_seconds = static_cast<float>(stopwatch->seconds());
  report.most_events = static_cast<uint32_t>(report.events);
  wall_log_.add(began, ActorKind::shard, index_, 0, WallSpan::Activity::window);
  return report;
}

void Shard::restart() {
  served_ = {};
  restart_calendars();
}

}  // namespace trainyard
