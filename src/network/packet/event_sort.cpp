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

constexpr size_t most_inserted = 3;
constexpr int place_bits = 7;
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

/// Counts for so many vectors of keys, from `first` on, the keys that are less.
template <class Vector, size_t vectors>
[[gnu::always_inline]] inline void count_lesser(const int32_t* keys, size_t count, size_t first,
                                                int32_t* ranks) {
  constexpr size_t width = sizeof(Vector) / sizeof(int32_t);
  Vector own[vectors];
  Vector lesser[vectors] = {};
#pragma GCC unroll 4
  for (size_t part = 0; part < vectors; ++part)
    std::memcpy(&own[part], keys + first + part * width, sizeof(Vector));
  // Four at a time, since the keys beyond the last are less than none.
  for (const int32_t* others = keys; others < keys + count; others += 4)
#pragma GCC unroll 4
    for (size_t other = 0; other < 4; ++other)
#pragma GCC unroll 4
      for (size_t part = 0; part < vectors; ++part) lesser[part] -= own[part] > others[other];
#pragma GCC unroll 4
  for (size_t part = 0; part < vectors; ++part)
    std::memcpy(ranks + first + part * width, &lesser[part], sizeof(Vector));
}

template <class Vector>
[[gnu::always_inline]] inline void count_lesser(const int32_t* keys, size_t count, int32_t* ranks) {
  constexpr size_t width = sizeof(Vector) / sizeof(int32_t);
  size_t first = 0;
  for (; first + 2 * width < count; first += 4 * width) count_lesser<Vector, 4>(keys, count, first, ranks);
  if (first < count) count_lesser<Vector, 2>(keys, count, first, ranks);
}

using FourKeys [[gnu::vector_size(16)]] = int32_t;

#if defined(__x86_64__)
using EightKeys [[gnu::vector_size(32)]] = int32_t;

[[gnu::target("avx2")]] void rank_with_avx2(const int32_t* keys, size_t count, int32_t* ranks) {
  count_lesser<EightKeys>(keys, count, ranks);
}
#endif

void rank(const int32_t* keys, size_t count, int32_t* ranks) {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx2")) return rank_with_avx2(keys, count, ranks);
#endif
  count_lesser<FourKeys>(keys, count, ranks);
}

void order_by_rank(std::span<Event> events, const TickScale& scale) {
  constexpr int32_t none = INT32_MAX;
  std::array<int32_t, most_ranked> keys;
  std::array<int32_t, most_ranked> ranks;
  std::array<Event, most_ranked> copy;
  std::fill_n(keys.begin() + (events.size() - 1) / 32 * 32, 32, none);
  std::ranges::copy(events, copy.begin());
  // The place makes every key differ.
  for (size_t place = 0; place < events.size(); ++place)
    keys[place] = static_cast<int32_t>(scale(events[place].at) << place_bits | place);
  rank(keys.data(), events.size(), ranks.data());
  for (size_t place = 0; place < events.size(); ++place) events[ranks[place]] = copy[place];
}

void order_by_counting(std::span<Event> events, TickRange range) {
  thread_local std::vector<Event> copy;
  thread_local std::vector<uint32_t> starts;
  const int bits = static_cast<int>(std::bit_width(events.size())) + 1;
  const TickScale bin_of(range, bits);
  copy.assign(events.begin(), events.end());
  starts.assign(size_t{1} << bits, 0);
  for (const Event& event : copy) ++starts[bin_of(event.at)];
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0U);
  for (const Event& event : copy) events[starts[bin_of(event.at)]++] = event;
}

}  // namespace

void sort_events(std::span<Event> events, TickRange range) {
  const auto is_not_before = [](const Event& a, const Event& b) { return a.at >= b.at; };
  if (std::ranges::adjacent_find(events, is_not_before) == events.end()) return;
  if (events.size() > most_ranked)
    order_by_counting(events, range);
  else if (events.size() > most_inserted)
    order_by_rank(events, {range, 31 - place_bits});
  finish_by_insertion(events);
}

}  // namespace trainyard::packet
