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

JobPlans Planner::acquire(JobId job, const std::vector<CommunicatorSpec>& specs,
                          const std::string& algorithm) {
  JobPlans plans = plan_job(scenario_, job, specs, algorithm);
  const bool fits = std::all_of(plans.slots.begin(), plans.slots.end(), [this](const auto& wanted) {
    return slots_in_use_[wanted.first] + wanted.second <= *scenario_.settings.network.switch_slots;
  });
  if (!fits) return plan_job(scenario_, job, specs, "ring");
  for (const auto& [node, slots] : plans.slots) slots_in_use_[node] += slots;
  return plans;
}

void Planner::release(const SwitchSlots& slots) {
  for (const auto& [node, count] : slots) slots_in_use_[node] -= count;
}

}  // namespace trainyard
