#pragma once

#include <span>
#include <vector>

#include "network/packet/event.hpp"
#include "network/packet/lane_shares.hpp"

namespace trainyard::packet {

/// A window's events as the calendar holds them, in the order in which they were added.
struct Pieces {
  std::vector<std::span<Event>> spans;
  size_t count = 0;
};

/// Puts a window's events in order. What it returns is valid until its next call, and it may change `pieces`.
class EventSorter {
 public:
  /// So many stale events follow those returned, which lets a loop look ahead without a test.
  static constexpr size_t readable_beyond = 12;

  explicit EventSorter(Tick width) : width_(width), shares_(width) {}

  std::span<const Event> as_added(const Pieces& pieces);
  std::span<const Event> by_time(const Pieces& pieces);

  /// By time within each lane; lanes may interleave in any way.
  std::span<const Event> by_lane(const Pieces& pieces, const Lanes& lanes);

 private:
  Event* room_for(size_t count);
  template <class PlaceOf>
  std::span<const Event> sort(const Pieces& pieces, PlaceOf place_of);

  uint64_t width_;
  std::vector<uint32_t> bin_starts_;
  std::vector<Event> sorted_;  ///< After one that comes before all others.
  uint32_t sorts_by_lane_ = 0;
  LaneShares shares_;
};

}  // namespace trainyard::packet
