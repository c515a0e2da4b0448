#include "collectives/plan.hpp"

#include "collectives/algorithms/algorithms.hpp"
#include "collectives/plan_limits.hpp"

namespace trainyard {
namespace {

/// A ring through several GPUs of each member cuts the buffer finer, so more of it passes each member.
Plan ring_over_gpus(const CommunicatorSpec& spec, uint32_t laps) {
  const auto count = static_cast<uint32_t>(spec.members.size());
  Stage stage = ring_stage(0, count, laps);
  if (spec.ring_gpus > count)
    for (Transfer& transfer : stage)
      transfer.share = {spec.ring_gpus - 1, uint64_t{spec.ring_gpus} * (count - 1)};
  return {.stages = {std::move(stage)}};
}

Plan plan_operation(const CommunicatorSpec& spec, const std::string& algorithm,
                    const ClusterSettings& cluster) {
  const auto count = static_cast<uint32_t>(spec.members.size());
  Stage stage;
  switch (spec.operation) {
    case Operation::all_reduce:
      check_plan_members(algorithm, count);
      if (algorithm == "auto" && spec.prefers_tree) return plan_tree(spec.members, cluster);
      if (algorithm == "auto" || algorithm == "ring") return ring_over_gpus(spec, 2);
      return lookup(algorithms(), algorithm).all_reduce(spec.members, cluster);
    case Operation::reduce_scatter:
    case Operation::all_gather:
      return ring_over_gpus(spec, 1);
    case Operation::all_to_all:
      check_plan_members("all_to_all", count);
      stage = exchange_stage(count);
      break;
    case Operation::send:
      stage = {Transfer{0, 1}};
      break;
    case Operation::barrier:
      break;
  }
  std::erase_if(stage, [&](const Transfer& transfer) {
    return cluster.domain_of(spec.members[transfer.from].worker) ==
           cluster.domain_of(spec.members[transfer.to].worker);
  });
  return {.stages = {std::move(stage)}};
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
      {"auto", "ring or tree, whichever NCCL would expect to be quicker for the sizes", plan_ring},
  };
  return entries;
}

Plan make_plan(const CommunicatorSpec& spec, const std::string& algorithm, const ClusterSettings& cluster) {
  Plan plan = plan_operation(spec, algorithm, cluster);
  std::erase_if(plan.stages, [](const Stage& stage) { return stage.empty(); });
  return plan;
}

}  // namespace trainyard
