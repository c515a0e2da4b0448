#include "session/flow_doubts.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "collectives/plan.hpp"
#include "results/job_view.hpp"
#include "trainyard/scheduler.hpp"

namespace trainyard {
namespace {

/// So many jobs at once, with so many links so busy.
struct Crowding {
  int jobs = 0;
  int links = 0;
  double utilization = 0;
};

constexpr Crowding doubtful_with_priorities{5, 1, 0.65};

/// A tree loads both directions of a cable alike, so three links are at least two cables.
constexpr Crowding doubtful_with_aggregation{4, 3, 0.8};

template <class Predicate>
int most_at_once(const Outcome& outcome, Predicate counts) {
  std::vector<std::pair<Time, int>> changes;
  for (const JobRecord& job : outcome.jobs)
    if (!job.algorithm.empty() && counts(job))
      changes.insert(changes.end(), {{job.start, 1}, {job.finish, -1}});
  std::ranges::sort(changes);
  int running = 0;
  int most = 0;
  for (const auto& change : changes) most = std::max(most, running += change.second);
  return most;
}

template <class Predicate>
bool reaches(Crowding crowding, const Scenario& scenario, const Outcome& outcome, Predicate counts) {
  const Interval span = span_of(scenario, outcome).value_or(Interval{});
  int busy_links = 0;
  for (LinkId link = 0; link < outcome.links.size(); ++link)
    busy_links += static_cast<int>(link_utilization(scenario.topology->links()[link], outcome.links[link],
                                                    scenario.settings.network, span) >= crowding.utilization);
  return busy_links >= crowding.links && most_at_once(outcome, counts) >= crowding.jobs;
}

}  // namespace

std::optional<std::string> doubt_about_flow_run(const Scenario& scenario, const Outcome& outcome) {
  const Settings& settings = scenario.settings;
  if (settings.network.model != NetworkModel::flow) return {};
  const auto doubt = [](const char* cause) {
    return fmt::format(
        "network.model: {}, and the flow model can then be off by 10% to 35% for a single job; trust "
        "the means, and confirm a job's time with network.model: packet",
        cause);
  };
  const SchedulerEntry& scheduler = scenario.scheduler();
  if (scheduler.uses_priorities &&
      reaches(doubtful_with_priorities, scenario, outcome, [](const JobRecord&) { return true; }))
    return doubt("five or more jobs have contended by priority");
  const auto aggregates = [&](const JobRecord& job) {
    return aggregates_in_network(lookup(algorithms(), job.algorithm), settings.cluster);
  };
  if (!scheduler.couples_all_jobs && reaches(doubtful_with_aggregation, scenario, outcome, aggregates))
    return doubt("four or more jobs that aggregate in switches have filled several links");
  return {};
}

}  // namespace trainyard
