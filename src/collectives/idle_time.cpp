#include "collectives/idle_time.hpp"

#include <algorithm>

namespace trainyard {
namespace {

/// Keeps the last stretch that has begun by `now`, and later ones.
void forget_old(RingBuffer<Interval>& stretches, Time now) {
  while (stretches.size() > 1 && stretches[stretches.first() + 1].begin <= now) stretches.pop();
}

}  // namespace

void IdleTime::note_computing(RankId rank, std::span<const Interval> stretches, Time now) {
  if (computing_.size() <= rank) computing_.resize(rank + 1);
  RingBuffer<Interval>& known = computing_[rank];
  for (const Interval& stretch : stretches)
    if (known.empty() || stretch.end > known[known.end() - 1].end) known.push(stretch);
  forget_old(known, now);
}

Time IdleTime::total(Time now) {
  Time idle;
  for (RingBuffer<Interval>& stretches : computing_) {
    forget_old(stretches, now);
    if (!stretches.empty()) idle += std::max(now - stretches.front().end, Time());
  }
  return idle;
}

}  // namespace trainyard
