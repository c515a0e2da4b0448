#pragma once

#include <map>
#include <vector>

#include "collectives/routed_plan.hpp"

namespace trainyard {

/// The packets that plans put on one link, without repeats.
struct PlannedPackets {
  uint64_t simulated = 0;
  uint64_t skipped = 0;  ///< In iterations that fast-forward credited.
};

/// The collectives that one communicator has carried out, by size.
class TrafficTally {
 public:
  void add(uint64_t elements) { ++counts_[elements].simulated; }

  /// Notes that a collective had this `chance` of being of `elements`, whatever it turned out to be.
  void expect(uint64_t elements, double chance) { expected_[elements] += chance; }

  /// Credits `skipped` iterations with what was expected of the `simulated` whole ones so far.
  void credit(uint64_t skipped, uint64_t simulated);

  /// Adds their packets to `links`, by link number, and returns the number that left workers.
  uint64_t book(const RoutedPlan& plan, std::vector<PlannedPackets>& links) const;

 private:
  std::map<uint64_t, PlannedPackets> counts_;  ///< Of collectives, not of packets.
  std::map<uint64_t, double> expected_;
};

}  // namespace trainyard
