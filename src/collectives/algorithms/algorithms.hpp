#pragma once

#include "collectives/plan.hpp"

// The all-reduce algorithms, a file each, and the patterns that they share. plan.cpp registers them.

namespace trainyard {

Plan plan_switchml(const std::vector<Member>& members, const ClusterSettings& cluster);
Plan plan_ring(const std::vector<Member>& members, const ClusterSettings& cluster);
Plan plan_tree(const std::vector<Member>& members, const ClusterSettings& cluster);
Plan plan_halving_doubling(const std::vector<Member>& members, const ClusterSettings& cluster);
Plan plan_hierarchical(const std::vector<Member>& members, const ClusterSettings& cluster);
Plan plan_parameter_server(const std::vector<Member>& members, const ClusterSettings& cluster);

/// Each of the `count` members from `first` on sends one `count`th to the next, `laps` times `count` - 1
/// times.
Stage ring_stage(MemberId first, uint32_t count, uint32_t laps);

}  // namespace trainyard
