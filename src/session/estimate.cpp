#include "session/estimate.hpp"

#include <algorithm>

#include "lifecycle/fast_forward.hpp"

namespace trainyard {
namespace {

// Seconds on one core.
constexpr double per_run = 0.015;
constexpr double per_link = 0.6e-6;
constexpr double per_job = 7e-6;
constexpr double per_channel = 6e-6;
constexpr double per_process_iteration = 1e-6;
constexpr double per_layer = 0.08e-6;
constexpr double per_chunk = 0.3e-6;  ///< For each member.
constexpr double per_hop = 17e-9;
constexpr double per_contended_chunk = 1.5e-6;
constexpr double per_contended_share = 0.3e-6;

/// What prediction simulates of each kind of job.
constexpr double probed_iterations = 20;

/// How likely a collective is to meet another in the flow model: seldom if jobs are packed.
double contention(const Scenario& scenario, const JobKinds& kinds) {
  const auto senders =
      std::ranges::count_if(scenario.jobs, [](const Job& job) { return job.recipe && job.gpus > 1; });
  if (senders < 2 || kinds.empty()) return 0;
  const bool is_pinned =
      std::ranges::any_of(scenario.jobs, [](const Job& job) { return !job.pinned.empty(); });
  return scenario.settings.dispatch.placement == "packed" && !is_pinned ? 0.02 : 0.5;
}

}  // namespace

WorkEstimate estimate_work(const Scenario& scenario, const JobKinds& kinds) {
  const Settings& settings = scenario.settings;
  const double contended = contention(scenario, kinds);
  WorkEstimate total{.seconds = per_run + per_job * static_cast<double>(scenario.jobs.size()) +
                                per_link * static_cast<double>(scenario.topology->links().size())};
  for (const JobKind& kind : kinds) {
    const double hosts =
        per_process_iteration * kind.processes + per_layer * kind.layers + per_chunk * kind.chunks;
    const double network =
        settings.network.model == NetworkModel::packet ? per_hop * kind.packet_hops
        : settings.network.model == NetworkModel::flow
            ? contended * (per_contended_chunk * kind.chunks + per_contended_share * kind.shares)
            : 0;
    if (settings.training.predicts()) total.seconds += probed_iterations * hosts;
    for (const double iterations : kind.iterations) {
      total.packet_hops += kind.packet_hops * iterations;
      total.seconds += per_channel * kind.channels +
                       (hosts + network) * std::min(iterations, iterations_to_simulate(scenario));
    }
  }
  return total;
}

}  // namespace trainyard
