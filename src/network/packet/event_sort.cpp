// Comparisons of ticks are branches that no processor foresees. So events are put nearly in order without
// any, and then finished by insertion.

#include "network/packet/event_sort.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>
#include <vector>

namespace trainyard::packet {
namespace {

constexpr int place_bits = 5;
constexpr size_t most_ranked = size_t{1} << place_bits;

/// Maps the ticks of a range, in order, to numbers of at most `bits` bits.
class TickScale {
 public:
  TickScale(TickRange range, int bits)
      : least_(range.first),
        shift_(std::max(
            static_cast<int>(std::bit_width(static_cast<uint64_t>(range.end - 1 - range.first))) - bits, 0)) {
  }

  uint32_t operator()(Tick at) const { return static_cast<uint32_t>((at - least_) >> shift_); }

 private:
  Tick least_;
  int shift_;
};

void finish_by_insertion(std::span<Event> events) {
  Event* const first = events.data();
  Event* const end = first + events.size();
  size_t moves_left = 8 * events.size() + 64;
  for (Event* next = first + 1; next < end; ++next) {
    if (next->at > next[-1].at) [[likely]]
      continue;
    const Event event = *next;
    Event* hole = next;
    for (; hole != first && event < hole[-1]; --hole) *hole = hole[-1];
    *hole = event;
    const auto moves = static_cast<size_t>(next - hole);
    if (moves > moves_left) return std::stable_sort(first, end);  // Many events at one instant.
    moves_left -= moves;
  }
}

/// Puts up to `size` events in order of their scaled ticks. An event's
/// place is the number of keys that are less than its own. Every loop has a fixed length.
template <class Vector, size_t size>
[[gnu::always_inline]] inline void place_by_rank(std::span<const Event> events, TickRange range,
                                                 Event* sorted) {
  constexpr size_t width = sizeof(Vector) / sizeof(int32_t);
  constexpr size_t vectors = size / width;
  const TickScale scale(range, 30 - place_bits);
  const size_t last = events.size() - 1;
  std::array<int32_t, size> keys;
#pragma GCC unroll 32
  for (size_t place = 0; place < size; ++place)
    keys[place] = static_cast<int32_t>(scale(events[std::min(place, last)].at));

  // The place makes every key differ. Those beyond the last event go to the end.
  Vector own[vectors];
  Vector places;
  for (size_t lane = 0; lane < width; ++lane) places[lane] = static_cast<int32_t>(lane);
#pragma GCC unroll 8
  for (size_t part = 0; part < vectors; ++part, places += static_cast<int32_t>(width)) {
    std::memcpy(&own[part], &keys[part * width], sizeof(Vector));
    own[part] = places > static_cast<int32_t>(last) ? (places << place_bits) + (1 << 30)
                                                    : own[part] << place_bits | places;
    std::memcpy(&keys[part * width], &own[part], sizeof(Vector));
  }

  Vector lesser[vectors] = {};
#pragma GCC unroll 8
  for (const int32_t key : keys)
#pragma GCC unroll 8
    for (size_t part = 0; part < vectors; ++part) lesser[part] -= own[part] > key;
  std::array<int32_t, size> ranks;
  std::memcpy(ranks.data(), lesser, sizeof ranks);

#pragma GCC unroll 32
  for (size_t place = 0; place < size; ++place) sorted[ranks[place]] = events[std::min(place, last)];
}

template <class Vector>
[[gnu::always_inline]] inline void place_by_rank(std::span<const Event> events, TickRange range,
                                                 Event* sorted) {
  if (events.size() <= 8)
    place_by_rank<Vector, 8>(events, range, sorted);
  else if (events.size() <= 16)
    place_by_rank<Vector, 16>(events, range, sorted);
  else if (events.size() <= 24)
    place_by_rank<Vector, 24>(events, range, sorted);
  else
    place_by_rank<Vector, most_ranked>(events, range, sorted);
}

using FourKeys [[gnu::vector_size(16)]] = int32_t;

#if defined(__x86_64__)
using EightKeys [[gnu::vector_size(32)]] = int32_t;

[[gnu::target("avx2")]] void place_with_avx2(std::span<const Event> events, TickRange range, Event* sorted) {
  place_by_rank<EightKeys>(events, range, sorted);
}
#endif

[[gnu::noinline]] void place_few(std::span<const Event> events, TickRange range, Event* sorted) {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx2")) return place_with_avx2(events, range, sorted);
#endif
  place_by_rank<FourKeys>(events, range, sorted);
}

void place_by_counting(std::span<const Event> events, TickRange range, std::vector<uint32_t>& starts,
                       Event* sorted) {
  const int bits = static_cast<int>(std::bit_width(events.size())) + 1;
  const TickScale bin_of(range, bits);
  starts.assign(bin_of(range.end - 1) + 1, 0);
  for (const Event& event : events) ++starts[bin_of(event.at)];
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0U);
  for (const Event& event : events) sorted[starts[bin_of(event.at)]++] = event;
}

}  // namespace

std::span<const Event> EventSorter::sorted(std::span<const Event> events, TickRange range) {
  const auto is_not_before = [](const Event& a, const Event& b) { return a.at >= b.at; };
  if (std::ranges::adjacent_find(events, is_not_before) == events.end()) return events;
  if (sorted_.size() < events.size() + most_ranked) sorted_.resize(2 * events.size() + most_ranked);
  if (events.size() <= most_ranked)
    place_few(events, range, sorted_.data());
  else
    place_by_counting(events, range, bin_starts_, sorted_.data());
  const std::span<Event> result(sorted_.data(), events.size());
  finish_by_insertion(result);
  return result;
}

}  // namespace trainyard::packet
