#pragma once

#include <algorithm>

#include "network/packet/packet.hpp"
#include "network/packet/phase.hpp"

namespace trainyard {

/// What all shards are to do between two barriers.
struct Window {
  uint64_t number = 0;
  packet::ByPhase<packet::Tick> horizons{};
};

/// What one shard has done in a window, or several.
struct WindowReport {
  uint64_t events = 0;
  uint64_t crossings = 0;                    ///< Events that were sent to other shards.
  packet::Tick next = packet::no_tick;       ///< If there were neither: when there is work next.
  packet::Tick time_left = packet::no_tick;  ///< The least of the inlets that are nearly done.
  float seconds = 0;                         ///< If it was timed.
  float most_seconds = 0;                    ///< Of one shard, like the next.
  uint32_t most_events = 0;
  bool has_completions = false;

  void add(const WindowReport& other) {
    events += other.events;
    crossings += other.crossings;
    next = std::min(next, other.next);
    time_left = std::min(time_left, other.time_left);
    seconds += other.seconds;
    most_seconds = std::max(most_seconds, other.most_seconds);
    most_events = std::max(most_events, other.most_events);
    has_completions = has_completions || other.has_completions;
  }
};

}  // namespace trainyard
