#include "transformer/wiring.hpp"

#include <algorithm>
#include <stdexcept>

namespace trainyard {
namespace {

bool carries_weights(ExchangeKind kind) {
  return kind == ExchangeKind::weights || kind == ExchangeKind::expert_weights;
}

/// All stages reduce their gradients together, and gather their weights together. The rest goes stage by
/// stage.
uint32_t burst_of(ExchangeKind kind, uint32_t stage) {
  if (carries_bucket(kind)) return carries_weights(kind) ? 1 : 0;
  if (is_between_stages(kind)) return 2 * stage + (kind == ExchangeKind::to_next ? 0 : 1);
  return stage;
}

/// In an iteration, without the pipeline's sends.
uint64_t network_collectives(const std::vector<WiredProcess>& processes,
                             const std::vector<StageScript>& scripts) {
  uint64_t sum = 0;
  for (const WiredProcess& process : processes)
    for (size_t kind = 0; !is_between_stages(static_cast<ExchangeKind>(kind)); ++kind)
      for (const Membership& membership : process.connections[kind].memberships)
        if (membership.member == 0 && membership.uses_network)
          for (const auto& [bytes, count] : scripts[process.stage].exchanges[kind]) sum += count;
  return sum;
}

}  // namespace

std::vector<std::vector<ProcessGpus>> processes_by_stage(const Layout& layout, const Allocation& allocation) {
  std::vector<std::vector<ProcessGpus>> stages(layout.pipeline);
  const uint64_t stage_gpus = layout.stage_gpus();
  RankId rank = 0;
  uint64_t placed = 0;
  for (const Holding& holding : allocation) {
    for (uint64_t used = 0; used < holding.gpus;) {
      const uint64_t begin = placed % stage_gpus;
      const uint64_t gpus = std::min(holding.gpus - used, stage_gpus - begin);
      stages.at(placed / stage_gpus)
          .push_back({rank++, holding.worker, holding.first_gpu + used, begin, begin + gpus});
      used += gpus;
      placed += gpus;
    }
  }
  if (placed != layout.gpus) throw std::logic_error("the allocation does not suit the layout");
  return stages;
}

Wiring wire(const Layout& layout, const std::vector<StageScript>& scripts, const Allocation& allocation,
            const CollectiveLibrary& library) {
  const std::vector<std::vector<ProcessGpus>> stages = processes_by_stage(layout, allocation);
  Wiring wiring;
  wiring.processes.reserve(stages.back().back().rank + 1);
  for (uint32_t stage = 0; stage < stages.size(); ++stage)
    for (const ProcessGpus& process : stages[stage])
      wiring.processes.push_back({process.worker, stage, static_cast<uint32_t>(process.end - process.begin)});

  Connector connector(library);
  const auto keep = [&](size_t stage, ExchangeKind kind, std::vector<Connection> connections) {
    for (size_t index = 0; index < connections.size(); ++index)
      wiring.processes[stages[stage][index].rank].connections[static_cast<size_t>(kind)] =
          std::move(connections[index]);
  };
  const auto pair_up = [&](size_t sender, ExchangeKind out, size_t receiver, ExchangeKind in) {
    auto [sending, receiving] = connector.connect_pairs(stages[sender], stages[receiver]);
    keep(sender, out, std::move(sending));
    keep(receiver, in, std::move(receiving));
  };

  for (size_t stage = 0; stage < stages.size(); ++stage) {
    for (size_t number = 0; number < exchange_kinds; ++number) {
      const auto kind = static_cast<ExchangeKind>(number);
      const SizeCounts& sizes = scripts[stage].exchanges[number];
      if (sizes.empty() || is_between_stages(kind)) continue;
      const Exchange exchange = exchange_of(kind, layout);
      const uint32_t gradient_layers =
          carries_bucket(kind) && !carries_weights(kind) ? scripts[stage].buckets : 0;
      keep(stage, kind,
           connector.connect(stages[stage], {exchange.groups, exchange.operation, gradient_layers, &sizes}));
    }
    if (stage + 1 < stages.size() || layout.virtual_stages > 1) {
      const size_t next = (stage + 1) % stages.size();
      pair_up(stage, ExchangeKind::to_next, next, ExchangeKind::from_previous);
      pair_up(next, ExchangeKind::to_previous, stage, ExchangeKind::from_next);
    }
  }
  wiring.communicators = connector.take_communicators();
  const uint64_t collectives = network_collectives(wiring.processes, scripts);
  for (CommunicatorSpec& spec : wiring.communicators) spec.job_collectives = collectives;
  return wiring;
}

std::vector<CommunicatorTraffic> traffic_of(Wiring wiring, const Layout& layout,
                                            const std::vector<StageScript>& scripts) {
  std::vector<CommunicatorTraffic> all = without_requests(std::move(wiring.communicators));
  for (size_t number = 0; number < exchange_kinds; ++number) {
    const auto kind = static_cast<ExchangeKind>(number);
    const Traffic traffic = exchange_of(kind, layout).traffic;
    for (const WiredProcess& process : wiring.processes)
      count_requests(process.connections[number], scripts[process.stage].exchanges[number], traffic,
                     burst_of(kind, process.stage), all);
  }
  return all;
}

}  // namespace trainyard
