#include "shards/shard.hpp"

#include <algorithm>
#include <optional>

#include "core/causality.hpp"
#include "core/stopwatch.hpp"

namespace trainyard {

using packet::Event;
using packet::Tick;

Outbox& Shard::outbox_to(Shard& receiver) {
  std::unique_ptr<Outbox>& outbox = outboxes_[receiver.index_];
  if (!outbox) outbox = std::make_unique<Outbox>(filled_, receiver.mailbox_);
  return *outbox;
}

void Shard::take_mail(uint64_t window, std::vector<Event>& events) {
  for (const Mailbox::Batch batch : mailbox_.take(window))
    events.insert(events.end(), batch.begin(), batch.end());
  for (packet::Inbox* outbox : std::exchange(filled_.inboxes, {})) {
    std::ranges::copy(outbox->events(), std::back_inserter(events));
    outbox->clear();
  }
}

void Shard::collect_mail(uint64_t window) {
  constexpr size_t events_ahead = 48;
  constexpr size_t slots_ahead = 16;
  const std::span<const Mailbox::Batch> batches = mailbox_.take(window);
  // Fetching from many cores at once takes little longer than from one.
  for (const Mailbox::Batch batch : batches)
    packet::prefetch(batch.data(), std::min(events_ahead, batch.size()) * sizeof(Event));
  for (const Mailbox::Batch batch : batches)
    for (size_t index = 0; index < batch.size(); ++index) {
      packet::prefetch(&batch[std::min(index + events_ahead, batch.size() - 1)]);
      const Event& event = batch[index];
      if (const Event& coming = batch[std::min(index + slots_ahead, batch.size() - 1)];
          coming.step->kind == packet::Step::Kind::sum)
        packet::prefetch(coming.step->slots + coming.packet.slot());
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
  for (packet::Inbox* outbox : filled_.inboxes)
    report.crossings += static_cast<Outbox*>(outbox)->post(window.number);
  filled_.inboxes.clear();
  if (report.events == 0) report.next = next_tick();
  report.time_left = least_time_left(report.events);
  report.has_completions = !completions.empty();
  if (stopwatch) report.seconds = report.most_seconds = static_cast<float>(stopwatch->seconds());
  seconds_ += report.seconds;
  report.most_events = static_cast<uint32_t>(report.events);
  wall_log_.add(began, ActorKind::shard, index_, 0, WallSpan::Activity::window);
  return report;
}

void Shard::restart() {
  served_ = {};
  restart_calendars();
}

}  // namespace trainyard
