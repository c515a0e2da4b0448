#include "dispatch/placements/filling.hpp"

#include <algorithm>
#include <numeric>
#include <span>

#include "core/units.hpp"

namespace trainyard {
namespace {

/// Brings the tightest of `bins` that has `least` GPUs free, if any, to their front.
void put_tightest_first(std::span<size_t> bins, const std::vector<uint32_t>& free, uint32_t least) {
  for (size_t& bin : bins)
    if (free[bin] >= least && std::pair(free[bin], bin) < std::pair(free[bins.front()], bins.front()))
      std::swap(bin, bins.front());
}

}  // namespace

std::vector<uint32_t> deal(uint32_t items, const std::vector<uint32_t>& room) {
  std::vector<uint32_t> dealt(room.size());
  std::vector<size_t> takers(room.size());
  std::iota(takers.begin(), takers.end(), 0);
  while (items > 0 && !takers.empty()) {
    for (size_t i = 0; i < takers.size() && items > 0; ++i, --items) ++dealt[takers[i]];
    std::erase_if(takers, [&](size_t taker) { return dealt[taker] == room[taker]; });
  }
  return dealt;
}

std::vector<uint32_t> fill_fewest(const std::vector<uint32_t>& free, Filling filling) {
  const auto room_in = [&](size_t bin) { return free[bin] / filling.unit; };
  std::vector<size_t> bins;
  for (size_t bin = 0; bin < free.size(); ++bin)
    if (free[bin] >= filling.unit) bins.push_back(bin);
  std::ranges::stable_sort(bins, std::greater(), room_in);

  const auto units = static_cast<uint32_t>(divide_up(filling.gpus, filling.unit));
  std::vector<uint32_t> shares;
  for (uint32_t missing = units; missing > 0; missing -= shares.back()) {
    if (shares.size() == bins.size()) return {};
    shares.push_back(std::min(missing, room_in(bins[shares.size()])));
  }
  if (filling.evens && is_lopsided(shares.back(), shares.front())) {
    shares.back() = room_in(bins[shares.size() - 1]);
    shares = deal(units, shares);
  }
  put_tightest_first(std::span(bins).subspan(shares.size() - 1), free, shares.back() * filling.unit);

  std::vector<uint32_t> taken(free.size());
  uint32_t left = filling.gpus;
  for (size_t place = 0; place < shares.size(); ++place)
    left -= taken[bins[place]] = std::min(left, shares[place] * filling.unit);
  return taken;
}

}  // namespace trainyard
