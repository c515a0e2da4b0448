#include "actors/dispatcher/lookahead.hpp"

#include <algorithm>

namespace trainyard {
namespace {

/// A grant at every decision would cost islands times decisions in messages. An island gets one when the safe
/// time has gone half of the way to its promise, so that it is nearly there when the dispatcher needs it.
Time next_grant_at(const IslandView& island) {
  constexpr uint32_t most_unanswered = 3;
  if (island.granted == Time::never()) return Time::never();
  const Time promise = island.promise();
  const Time least = std::max(island.next_event, island.granted + Time::ps(1));
  // A job without an end has no promise to go by, so its grants double.
  if (promise == Time::never()) return std::max(least, island.granted * 2 - island.born);
  if (island.unanswered >= most_unanswered) return promise > island.granted ? promise : Time::never();
  return std::max(least, (island.granted + promise) / 2);
}

}  // namespace

void Lookahead::update(IslandView& island) {
  const auto [place, is_new] = places_.try_emplace(island.id);
  auto& [promise, grant] = place->second;
  const auto put = [&, is_new = is_new](Queue& queue, Queue::iterator& entry, Time time) {
    if (!is_new && entry->time == time) return;
    if (!is_new) queue.erase(entry);
    entry = queue.insert({time, island.id, &island}).first;
  };
  put(promises_, promise, island.promise());
  put(grants_, grant, next_grant_at(island));
}

void Lookahead::remove(const IslandView& island) {
  if (const auto place = places_.extract(island.id)) {
    promises_.erase(place.mapped().first);
    grants_.erase(place.mapped().second);
  }
}

IslandView* Lookahead::blocking(Time time) const {
  if (promises_.empty()) return nullptr;
  const Entry& first = *promises_.begin();
  return first.time <= time && first.time < Time::never() ? first.island : nullptr;
}

Time Lookahead::safe_time() const {
  if (!supervisor_.acts_on_finishes() || promises_.empty()) return supervisor_.next_action();
  return std::min(supervisor_.next_action(), promises_.begin()->time);
}

Grant Lookahead::grant_for(const IslandView& island) const {
  if (island.undisturbed) return {Time::never()};
  if (!supervisor_.acts_on_finishes()) return {supervisor_.next_action()};
  auto other = promises_.begin();
  if (other != promises_.end() && other->island == &island) ++other;
  return {std::min(supervisor_.next_action(), other == promises_.end() ? Time::never() : other->time), true};
}

IslandView* Lookahead::next_to_grant() const {
  if (grants_.empty()) return nullptr;
  const Entry& first = *grants_.begin();
  return first.time <= safe_time() && first.time < Time::never() ? first.island : nullptr;
}

}  // namespace trainyard
