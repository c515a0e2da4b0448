#include "collectives/plan.hpp"

#include "collectives/algorithms/algorithms.hpp"
#include "collectives/plan_limits.hpp"

namespace trainyard {
namespace {

Plan plan_operation(const CommunicatorSpec& spec, const std::string& algorithm,
                    const ClusterSettings& cluster) {
  const auto count = static_cast<uint32_t>(spec.members.size());
  switch (spec.operation) {
    case Operation::all_reduce:
      check_plan_members(algorithm, count);
      return lookup(algorithms(), algorithm).all_reduce(spec.members, cluster);
    case Operation::reduce_scatter:
    case Operation::all_gather:
      return {.stages = {ring_stage(0, count, 1)}};
    case Operation::all_to_all:
      check_plan_members("all_to_all", count);
      return {.stages = {exchange_stage(count)}};
    case Operation::send:
      if (spec.members[0].worker != spec.members[1].worker) return {.stages = {Stage{Transfer{0, 1}}}};
  }
  return {};
}

}  // namespace

const Registry<AlgorithmEntry>& algorithms() {
  static const Registry<AlgorithmEntry> entries = {
      {"switchml", "the switches add up the workers' packets", plan_switchml},
      {"ring", "a reduce-scatter and an all-gather around a ring", plan_ring},
      {"tree", "NCCL's two binary trees, pipelined, with half the elements each", plan_tree},
      {"halving_doubling", "pairwise exchanges that halve, then double", plan_halving_doubling},
      {"hierarchical", "rings within racks, and rings across them", plan_hierarchical},
      {"parameter_server", "every worker serves an equal share to all others", plan_parameter_server},
  };
  return entries;
}

Plan make_plan(const CommunicatorSpec& spec, const std::string& algorithm, const ClusterSettings& cluster) {
  Plan plan = plan_operation(spec, algorithm, cluster);
  std::erase_if(plan.stages, [](const Stage& stage) { return stage.empty(); });
  return plan;
}

}  // namespace trainyard
