#include "network/packet/event_sorter.hpp"

#include <algorithm>

#include "network/packet/running_sums.hpp"

namespace trainyard::packet {
namespace {

/// Up to this many events are sorted by insertion alone.
constexpr size_t few_events = 8;

constexpr uint32_t sorts_per_sample = 32;
constexpr uint64_t bins_per_event = 3;
constexpr uint64_t most_bins = uint64_t{1} << (64 - Event::bin_shift);

/// Finishes a nearly sorted range, in which `events[-1]` is readable and before everything.
void finish_sort(Event* events, size_t count) {
  size_t moves_left = 8 * count + 64;
  for (Event* next = events + 1; next < events + count; ++next) {
    if (next->key > next[-1].key) [[likely]]
      continue;
    const Event event = *next;
    Event* hole = next;
    for (; event < hole[-1]; --hole) *hole = hole[-1];
    *hole = event;
    const auto moves = static_cast<size_t>(next - hole);
    if (moves > moves_left) return std::sort(events, events + count);  // Many events at one instant.
    moves_left -= moves;
  }
}

}  // namespace

Event* EventSorter::room_for(size_t count) {
  if (sorted_.size() <= count + readable_beyond) sorted_.resize(2 * count + readable_beyond + 1);
  return sorted_.data() + 1;
}

std::span<const Event> EventSorter::as_added(const Pieces& pieces) {
  Event* const first = room_for(pieces.count);
  Event* next = first;
  for (const auto piece : pieces.spans) next = std::copy(piece.begin(), piece.end(), next);
  return {first, next};
}

// A counting sort into several bins per event leaves little to do.
template <class PlaceOf>
std::span<const Event> EventSorter::sort(const Pieces& pieces, PlaceOf place_of) {
  Event* const sorted = room_for(pieces.count);
  if (pieces.count <= few_events) {
    as_added(pieces);
  } else {
    const uint64_t bins = std::min(bins_per_event * pieces.count / sums_at_once * sums_at_once, most_bins);
    bin_starts_.assign(bins, 0);
    uint32_t* const starts = bin_starts_.data();
    for (const auto piece : pieces.spans)
      for (Event& event : piece) {
        const uint64_t bin =
            place_of(event.step(), event.key >> Event::step_bits) * bins >> LaneShares::place_bits;
        event.key |= bin << Event::bin_shift;
        ++starts[bin];
      }
    replace_by_sums_before(bin_starts_);
    for (const auto piece : pieces.spans)
      for (const Event& event : piece) sorted[starts[event.key >> Event::bin_shift]++] = event;
  }
  finish_sort(sorted, pieces.count);
  return {sorted, pieces.count};
}

std::span<const Event> EventSorter::by_time(const Pieces& pieces) {
  const uint64_t per_tick = (uint64_t{1} << LaneShares::place_bits) / width_;
  return sort(pieces, [per_tick](StepId /*step*/, uint64_t offset) { return offset * per_tick; });
}

std::span<const Event> EventSorter::by_lane(const Pieces& pieces, const Lanes& lanes) {
  const uint8_t* const lane_of = lanes.by_step();
  if (pieces.count > few_events && ++sorts_by_lane_ % sorts_per_sample == 0) {
    for (const auto piece : pieces.spans)
      for (const Event& event : piece) shares_.count(lane_of[event.step()]);
    shares_.follow_counts();
  }
  return sort(pieces,
              [this, lane_of](StepId step, uint64_t offset) { return shares_.place(lane_of[step], offset); });
}

}  // namespace trainyard::packet
