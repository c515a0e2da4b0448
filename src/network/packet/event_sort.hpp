#pragma once

#include <span>

#include "network/packet/step.hpp"

namespace trainyard::packet {

/// The ticks from `first` up to `end`.
struct TickRange {
  Tick first = 0;
  Tick end = 0;
};

/// Like std::stable_sort, but several times as fast for the few dozen events that a port gets in a window.
/// All must lie in `range`.
void sort_events(std::span<Event> events, TickRange range);

}  // namespace trainyard::packet
