#include "lifecycle/planner.hpp"

#include <algorithm>

namespace trainyard {

JobPlans plan_job(const Scenario& scenario, JobId job, const std::vector<CommunicatorSpec>& specs,
                  const std::string& algorithm) {
  const Settings& settings = scenario.settings;
  JobPlans plans;
  for (uint32_t index = 0; index < specs.size(); ++index) {
    auto routed = std::make_shared<const RoutedPlan>(
        route_plan(specs[index], algorithm, job, index, settings, *scenario.topology));
    if (settings.network.switch_slots)
      for (const AggregationTree& tree : routed->trees)
        for (size_t vertex = routed->members.size(); vertex < tree.vertices.size(); ++vertex)
          plans.slots[tree.vertices[vertex].node] += settings.network.slots;
    plans.communicators.push_back({std::move(routed), specs[index].gradient_layers});
    plans.algorithm = algorithm;
  }
  return plans;
}

bool Planner::acquire(const SwitchSlots& slots) {
  const bool fits = std::ranges::all_of(slots, [this](const auto& wanted) {
    return slots_in_use_[wanted.first] + wanted.second <= *scenario_.settings.network.switch_slots;
  });
  if (fits)
    for (const auto& [node, count] : slots) slots_in_use_[node] += count;
  return fits;
}

void Planner::release(const SwitchSlots& slots) {
  for (const auto& [node, count] : slots) slots_in_use_[node] -= count;
}

}  // namespace trainyard
