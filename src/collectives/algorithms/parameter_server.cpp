#include "collectives/algorithms/algorithms.hpp"

namespace trainyard {
namespace {

/// Each of `count` members sends one `count`th to every other.
Stage exchange_stage(uint32_t count) {
  Stage stage;
  stage.reserve(uint64_t{count} * (count - 1));
  // Each begins with its successor, so that the first packets do not all head for one member.
  for (uint32_t offset = 1; offset < count; ++offset)
    for (MemberId from = 0; from < count; ++from)
      stage.push_back({from, (from + offset) % count, {1, count}});
  return stage;
}

}  // namespace

Plan plan_parameter_server(const std::vector<Member>& members, const ClusterSettings& /*cluster*/) {
  // Pushing to the servers and pulling from them move the same shares between the same pairs.
  Plan plan;
  plan.stages.push_back(exchange_stage(members.size()));
  for (Transfer& transfer : plan.stages[0]) transfer.rounds = 2;
  return plan;
}

}  // namespace trainyard
