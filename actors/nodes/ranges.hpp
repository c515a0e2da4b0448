#pragma once

#include "actors/nodes/errors.hpp"

// Checks on values that travel in both directions.

namespace trainyard::nodes {

/// Later than any run gets, and early enough that sums of times cannot overflow.
inline constexpr Time latest_time = Time::ps(Time::Ticks{1} << 100);

/// Longer than any run takes on the wall clock.
inline constexpr double longest_wall_seconds = 1e9;

inline void check_time(Time time, Time from = {}, Time to = latest_time) {
  expect(from <= time && time <= to, "a time is out of range");
}

inline void check_link(LinkId link, const Scenario& scenario) {
  expect(link < scenario.topology->links().size(), "a link is unknown");
}

inline void check_ports(const std::vector<PortCounts>& ports, const Scenario& scenario) {
  for (const PortCounts& port : ports) {
    check_link(port.link, scenario);
    check_time(port.busy_until);
  }
}

}  // namespace trainyard::nodes
