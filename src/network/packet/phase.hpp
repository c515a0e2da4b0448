#pragma once

#include <array>

#include "topology/topology.hpp"

namespace trainyard::packet {

/// The places where events happen, in the order in which a window serves them. That is the order in which a
/// packet meets them, from the top of the network down to a card and up again, so one window can take it all
/// that way.
enum class Phase : uint8_t {
  core_to_spine,
  spine_to_leaf,
  leaf_to_card,
  worker,  ///< Commands, and data that members have waited for.
  card,    ///< A card and its port.
  leaf,    ///< Sums, as in the spine and the core.
  leaf_to_spine,
  spine,
  spine_to_core,
  core,
};
inline constexpr size_t phase_count = static_cast<size_t>(Phase::core) + 1;

/// One value for each phase.
template <class Value>
struct ByPhase : std::array<Value, phase_count> {
  using std::array<Value, phase_count>::operator[];
  Value& operator[](Phase phase) { return (*this)[static_cast<size_t>(phase)]; }
  const Value& operator[](Phase phase) const { return (*this)[static_cast<size_t>(phase)]; }
};

constexpr bool is_sum_phase(Phase phase) {
  return phase == Phase::leaf || phase == Phase::spine || phase == Phase::core;
}

constexpr bool has_ports(Phase phase) {
  return phase != Phase::worker && !is_sum_phase(phase);
}

inline Phase phase_of_port(const Link& link) {
  using enum Phase;
  constexpr std::array upward{card, leaf_to_spine, spine_to_core};
  constexpr std::array downward{leaf_to_card, spine_to_leaf, core_to_spine};
  return (link.upward ? upward : downward).at(link.tier);
}

/// Of the aggregation in the switch at the upper end of `link`.
inline Phase phase_of_switch(const Link& link) {
  return std::array{Phase::leaf, Phase::spine, Phase::core}.at(link.tier);
}

}  // namespace trainyard::packet
