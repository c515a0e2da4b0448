#include "lifecycle/exposure.hpp"

#include <algorithm>

#include "core/sorted.hpp"

namespace trainyard {
namespace {

constexpr LinkId the_scheduler = UINT32_MAX;
constexpr double events_to_see = 30;

/// Losses that would cost less than this share of an iteration need not be waited for.
constexpr double negligible = 0.001;

double iterations_to_see_losses(const Recipe& recipe, size_t links, const NetworkSettings& network) {
  if (network.loss_probability == 0 || links == 0) return 0;
  const double packets = static_cast<double>(recipe.facts().parameters) / network.packet_elements() + 1;
  const double losses = network.loss_probability * packets * static_cast<double>(links);
  const bool matter = losses * network.retransmission_timeout.value_or(Time()).in_ps() >
                      negligible * recipe.ideal_time(1).in_ps();
  return matter ? events_to_see / losses : 0;
}

double iterations_to_see_compression(const CollectiveSettings& collective) {
  const double rarer = std::min(collective.compress_probability, 1 - collective.compress_probability);
  return rarer > 0 ? events_to_see / rarer : 0;
}

}  // namespace

Exposure exposure_of(const Recipe& recipe, const JobPlans& plans, const Scenario& scenario) {
  const Settings& settings = scenario.settings;
  if (plans.communicators.empty()) return {};
  std::vector<LinkId> links;
  if (settings.network.model != NetworkModel::ideal)
    for (const OpenCommunicator& communicator : plans.communicators)
      for (const LinkId link : communicator.plan->links()) links.push_back(link);
  sort_uniquely(links);

  const double least = std::max(iterations_to_see_losses(recipe, links.size(), settings.network),
                                iterations_to_see_compression(settings.collective));

  const SchedulerEntry& scheduler = scenario.scheduler();
  const bool positions_matter = settings.network.priority_levels || settings.collective.compress_low_priority;
  if (scheduler.couples_all_jobs || (scheduler.uses_priorities && positions_matter))
    links.push_back(the_scheduler);
  double speed = 1;
  for (const auto& [worker, own] : settings.cluster.compute_speed) speed = std::min(speed, own);
  return {std::move(links), static_cast<uint64_t>(std::min(least, 1e18)),
          recipe.ideal_time(1).scaled(1 / speed)};
}

}  // namespace trainyard
