#include "session/job_kinds.hpp"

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

void count_packets(const RoutedPlan& plan, const CommunicatorTraffic& traffic, double chunks,
                   const Topology& topology, JobKind& kind) {
  TrafficTally tally;
  for (const auto [elements, count] : traffic.requests) tally.add(elements, count);
  std::vector<LinkPackets> links;
  tally.book(plan, links);
  std::map<LinkId, double> packets;
  for (const LinkPackets& link : links) packets[link.link] += static_cast<double>(link.packets.simulated);
  for (const auto& [link, count] : packets)
    kind.packet_hops += count * static_cast<double>(topology.bundle(link).size());
  kind.channels += static_cast<double>(plan.channels.size() + plan.trees.size() * plan.members.size());
  for (const Channel& channel : plan.channels) kind.shares += chunks * channel.rounds;
}

JobKind count_iteration(const Scenario& scenario, JobId number) try {
  const Settings& settings = scenario.settings;
  const Job& job = scenario.jobs[number];
  const std::string& algorithm = wanted_algorithm(job, settings);
  const Allocation allocation = typical_allocation(job, settings);
  const bool has_network = settings.network.model != NetworkModel::ideal;
  // Replicas all reduce together, and listing a million of them first would take seconds.
  if (has_network && dynamic_cast<const Pipelined*>(job.recipe.get()) == nullptr)
    check_plan_members(algorithm, allocation.size());
  const auto processes = static_cast<double>(allocation.size());
  JobKind kind{.seconds = job.recipe->ideal_time(1).seconds(),
               .processes = processes,
               .layers = processes * static_cast<double>(job.recipe->facts().layers_per_process)};
  uint32_t index = 0;
  for (const CommunicatorTraffic& traffic : job.recipe->traffic(allocation, settings.cluster)) {
    const bool is_cut = scenario.scheduler().uses_chunks && traffic.spec.gradient_layers > 0;
    const auto members = static_cast<double>(traffic.spec.members.size());
    double chunks = 0;
    for (const auto [elements, count] : traffic.requests) {
      kind.requests += members * static_cast<double>(count);
      chunks +=
          static_cast<double>(count * (is_cut ? divide_up(elements, settings.collective.chunk_elements) : 1));
    }
    kind.chunks += members * chunks;
    if (has_network)
      count_packets(route_plan(traffic.spec, algorithm, 0, index++, settings, *scenario.topology), traffic,
                    chunks, *scenario.topology, kind);
  }
  return kind;
} catch (const PlanTooLarge& error) {
  throw PlanTooLarge(describe_job(scenario, number) + ": " + error.what());
}

}  // namespace

JobKinds count_job_kinds(const Scenario& scenario) {
  Time horizon;
  for (const Job& job : scenario.jobs)
    if (!job.background && !job.rejected)
      horizon = std::max(horizon,
                         job.submit + (job.recipe ? job.recipe->ideal_time(job.iterations) : job.duration));

  std::map<std::tuple<const Recipe*, uint32_t, std::string, std::vector<WorkerId>>, size_t> places;
  JobKinds kinds;
  for (JobId number = 0; number < scenario.jobs.size(); ++number) {
    const Job& job = scenario.jobs[number];
    if (!job.recipe || job.rejected) continue;
    const auto [place, is_new] =
        places.try_emplace({job.recipe.get(), job.gpus, job.algorithm, job.pinned}, kinds.size());
    if (is_new) kinds.push_back(count_iteration(scenario, number));
    auto iterations = static_cast<double>(job.iterations);
    if (job.background)
      iterations = std::min(iterations, horizon.in_ps() / std::max(job.recipe->ideal_time(1).in_ps(), 1.0));
    kinds[place->second].iterations.push_back(iterations);
  }
  return kinds;
}

}  // namespace trainyard
