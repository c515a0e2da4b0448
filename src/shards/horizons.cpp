#include "shards/horizons.hpp"

#include <algorithm>

namespace trainyard {

using packet::Tick;

namespace {

/// The end of the last bucket up to `horizon`, if that lies after `before`. At the `limit` the hosts are
/// waiting, so there it must also cost little of the way.
Tick rounded(const packet::Grid& grid, Tick before, Tick horizon, Tick limit) {
  const Tick border = grid.start_of(grid.bucket_of(horizon));
  return border > before && (horizon < limit || 2 * (horizon - border) < border - before) ? border : horizon;
}

}  // namespace

Tick Horizons::least() const {
  return std::ranges::min(ticks_);
}

Tick Horizons::greatest() const {
  return std::ranges::max(ticks_);
}

void Horizons::add(const Dependency& dependency) {
  if (counts_[dependency]++ == 0) tightest_.clear();
}

void Horizons::remove(const Dependency& dependency) {
  if (--counts_.at(dependency) > 0) return;
  counts_.erase(dependency);
  tightest_.clear();
}

void Horizons::advance(Tick limit) {
  if (tightest_.empty())
    for (const auto& [one, count] : counts_)
      if (tightest_.empty() ||
          Dependency{one.to, one.from, one.crosses, tightest_.back().delay} != tightest_.back())
        tightest_.push_back(one);

  const Ticks before = ticks_;
  ticks_.fill(limit);
  for (auto one = tightest_.begin(); one != tightest_.end();) {
    const packet::Phase phase = one->to;
    Tick& horizon = ticks_[phase];
    for (; one != tightest_.end() && one->to == phase; ++one) {
      const bool in_this_window = one->from < phase && !one->crosses;
      horizon = std::min(horizon, (in_this_window ? ticks_ : before)[one->from] + one->delay);
    }
    horizon = std::max(horizon, before[phase]);
    horizon = rounded(grids_[phase], before[phase], horizon, limit);
  }
}

void Horizons::skip_to(Tick tick) {
  for (Tick& horizon : ticks_) horizon = std::max(horizon, tick);
}

void Horizons::rebase(Tick shift) {
  for (Tick& horizon : ticks_) horizon = packet::rebased(horizon, shift);
}

}  // namespace trainyard
