#include "session/estimate.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "collectives/plan_limits.hpp"
#include "collectives/scheduler.hpp"
#include "collectives/traffic_tally.hpp"
#include "lifecycle/planner.hpp"
#include "lifecycle/stalemate.hpp"
#include "training/pipelined.hpp"

namespace trainyard {
namespace {

constexpr double seconds_per_hop = 15e-9;
constexpr double seconds_per_chunk = 1e-6;      ///< For each member.
constexpr double seconds_per_iteration = 3e-6;  ///< For each process.

/// Where the job is pinned; else packed, or under any other placement spread out.
Allocation typical_allocation(const Job& job, const Settings& settings) {
  const ClusterSettings& cluster = settings.cluster;
  std::map<WorkerId, uint32_t> gpus;
  for (const WorkerId worker : job.pinned) ++gpus[worker];
  const uint32_t group = job.recipe->gpu_group();
  for (uint32_t placed = 0; job.pinned.empty() && placed < job.gpus / group; ++placed) {
    const uint32_t across =
        placed % cluster.racks * cluster.workers_per_rack + placed / cluster.racks % cluster.workers_per_rack;
    gpus[settings.dispatch.placement == "packed" ? placed / (cluster.gpus_per_worker / group) : across] +=
        group;
  }
  Allocation allocation;
  for (const auto& [worker, count] : gpus) allocation.push_back({worker, count});
  return allocation;
}

/// The requests of a program's first iteration, if each ends as soon as it is ready.
std::vector<Request> requests_of(Program& program) {
  std::vector<Request> all;
  std::multimap<Time, uint32_t> open;
  ProgramOutput output;
  program.begin(0, Time(), output);
  while (true) {
    for (const Request& request : output.requests) open.emplace(request.ready, request.tag);
    all.insert(all.end(), output.requests.begin(), output.requests.end());
    output.requests.clear();
    if (open.empty()) return all;
    const auto next = open.extract(open.begin());
    program.complete({next.key(), next.key(), Time(), next.mapped()}, output);
  }
}

WorkEstimate estimate_iteration(const Scenario& scenario, JobId number) try {
  const Settings& settings = scenario.settings;
  const Job& job = scenario.jobs[number];
  const std::string& algorithm = wanted_algorithm(job, settings);
  const Allocation allocation = typical_allocation(job, settings);
  // Replicas all reduce together, and making a million of them first would take seconds.
  if (settings.network.model != NetworkModel::ideal &&
      dynamic_cast<const Pipelined*>(job.recipe.get()) == nullptr)
    check_plan_members(algorithm, allocation.size());
  const Deployment deployment = job.recipe->deploy(allocation, {settings, 0, 1});
  const bool chunked = scenario.scheduler().uses_chunks;
  WorkEstimate estimate;
  std::vector<TrafficTally> tallies(deployment.communicators.size());
  for (const Deployment::Process& process : deployment.processes) {
    estimate.seconds += seconds_per_iteration;
    for (const Request& request : requests_of(*process.program)) {
      const bool split = chunked && deployment.communicators[request.communicator].gradient_layers > 0;
      const uint64_t chunks = split ? divide_up(request.elements, settings.collective.chunk_elements) : 1;
      estimate.seconds += seconds_per_chunk * static_cast<double>(chunks);
      if (request.member == 0 && request.elements > 0) tallies[request.communicator].add(request.elements);
    }
  }
  if (settings.network.model == NetworkModel::ideal || tallies.empty()) return estimate;

  std::vector<LinkPackets> links;
  for (uint32_t index = 0; index < tallies.size(); ++index)
    tallies[index].book(
        route_plan(deployment.communicators[index], algorithm, 0, index, settings, *scenario.topology),
        links);
  for (const LinkPackets& link : links) estimate.packet_hops += static_cast<double>(link.packets.simulated);
  if (settings.network.model == NetworkModel::packet)
    estimate.seconds += estimate.packet_hops * seconds_per_hop;
  return estimate;
} catch (const PlanTooLarge& error) {
  throw PlanTooLarge(describe_job(scenario, number) + ": " + error.what());
}

}  // namespace

WorkEstimate estimate_work(const Scenario& scenario) {
  // A background job is taken to run for as long as the others would without waiting.
  Time horizon;
  for (const Job& job : scenario.jobs)
    if (!job.background && !job.rejected)
      horizon = std::max(horizon,
                         job.submit + (job.recipe ? job.recipe->ideal_time(job.iterations) : job.duration));

  std::map<std::tuple<const Recipe*, uint32_t, std::string, std::vector<WorkerId>>, WorkEstimate> kinds;
  WorkEstimate total;
  for (JobId number = 0; number < scenario.jobs.size(); ++number) {
    const Job& job = scenario.jobs[number];
    if (!job.recipe || job.rejected) continue;
    const auto [kind, is_new] = kinds.try_emplace({job.recipe.get(), job.gpus, job.algorithm, job.pinned});
    if (is_new) kind->second = estimate_iteration(scenario, number);
    auto iterations = static_cast<double>(job.iterations);
    if (job.background)
      iterations = std::min(iterations, horizon.in_ps() / std::max(job.recipe->ideal_time(1).in_ps(), 1.0));
    total.packet_hops += kind->second.packet_hops * iterations;
    total.seconds += kind->second.seconds * iterations;
  }
  return total;
}

}  // namespace trainyard
