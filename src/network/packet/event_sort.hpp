#pragma once

#include <span>
#include <vector>

#include "network/packet/step.hpp"

namespace trainyard::packet {

/// The ticks from `first` up to `end`.
struct TickRange {
  Tick first = 0;
  Tick end = 0;
};

/// Sorts like std::stable_sort, but several times as fast for the few dozen events that a port gets in a
/// window.
class EventSorter {
 public:
  /// All `events` must lie in `range`. What it returns is valid until the next call.
  std::span<const Event> sorted(std::span<const Event> events, TickRange range);

 private:
  std::vector<Event> sorted_;
  std::vector<uint32_t> bin_starts_;
};

}  // namespace trainyard::packet
