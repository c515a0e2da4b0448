#include "transformer/wiring.hpp"

#include <algorithm>
#include <stdexcept>
#include <tuple>

namespace trainyard {
namespace {

/// The replicas from `first` up to `end`.
struct Replicas {
  uint64_t first = 0;
  uint64_t end = 0;

  uint64_t count() const { return end > first ? end - first : 0; }
  Replicas within(const WiredProcess& process) const {
    return {std::max(first, process.first_replica), std::min(end, process.end_replica())};
  }
};

class WiringBuilder {
 public:
  WiringBuilder(const Layout& layout, const ClusterSettings& cluster)
      : layout_(layout), cluster_(cluster), stages_(layout.pipeline) {}

  Wiring wire(const std::vector<StageScript>& scripts, const Allocation& allocation) {
    place(allocation);
    const bool sharded = layout_.zero > 0;
    const Operation reduction = sharded ? Operation::reduce_scatter : Operation::all_reduce;
    for (uint64_t stage = 0; stage < layout_.pipeline; ++stage) {
      const uint32_t buckets = scripts[stage].buckets;
      join_copies(stage, 1, ExchangeKind::gradients, {reduction, {}, buckets});
      if (sharded) join_copies(stage, 1, ExchangeKind::weights, {Operation::all_gather});
      if (layout_.expert > 1) {
        join_copies(stage, layout_.expert, ExchangeKind::expert_gradients, {reduction, {}, buckets});
        if (sharded)
          join_copies(stage, layout_.expert, ExchangeKind::expert_weights, {Operation::all_gather});
        join_expert_groups(stage);
      }
      if (stage + 1 < layout_.pipeline || layout_.virtual_stages > 1)
        join_stages(stage, (stage + 1) % layout_.pipeline);
    }
    return std::move(wiring_);
  }

 private:
  void place(const Allocation& allocation) {
    uint64_t placed = 0;
    for (const Holding& holding : allocation) {
      const uint64_t groups = holding.gpus / layout_.tensor;
      for (uint64_t used = 0; used < groups;) {
        const uint64_t stage = placed / layout_.data();
        const uint64_t replica = placed % layout_.data();
        const uint64_t replicas = std::min(groups - used, layout_.data() - replica);
        stages_.at(stage).push_back(static_cast<RankId>(wiring_.processes.size()));
        wiring_.processes.push_back(
            {holding.worker, stage, replica, replicas, holding.first_gpu + used * layout_.tensor});
        used += replicas;
        placed += replicas;
      }
    }
    if (placed * layout_.tensor != layout_.gpus)
      throw std::logic_error("the allocation splits a tensor group");
  }

  /// Joins those that hold the same parameters, of which there are `shards` sets: replica r has r % shards.
  /// Neighbouring shards that live on the same workers travel together.
  void join_copies(uint64_t stage, uint64_t shards, ExchangeKind exchange, const CommunicatorSpec& spec) {
    const uint64_t laps = spec.operation == Operation::all_reduce ? 2 : 1;
    for (const RankId rank : stages_[stage])
      connection(rank, exchange).local =
          LocalPart::ring(divide_up(wiring_.processes[rank].replicas, shards), laps);

    for (uint64_t first = 0, end = 0; first < shards; first = end) {
      const std::vector<RankId> ranks = holders(stage, first, shards);
      for (end = first + 1; end < shards && holders(stage, end, shards) == ranks;) ++end;
      if (ranks.size() < 2) continue;
      wiring_.communicators.push_back(spec);
      for (const RankId rank : ranks)
        seat(rank, {0, layout_.data()}, exchange, static_cast<double>(end - first));
    }
  }

  std::vector<RankId> holders(uint64_t stage, uint64_t shard, uint64_t shards) const {
    std::vector<RankId> ranks;
    for (const RankId rank : stages_[stage]) {
      const WiredProcess& process = wiring_.processes[rank];
      if ((shard + shards - process.first_replica % shards) % shards < process.replicas)
        ranks.push_back(rank);
    }
    return ranks;
  }

  void join_expert_groups(uint64_t stage) {
    const auto width = static_cast<double>(layout_.expert);
    for (Replicas group{0, layout_.expert}; group.first < layout_.data();
         group = {group.end, group.end + layout_.expert}) {
      const std::vector<RankId> ranks = running(stage, group);
      if (ranks.size() > 1) wiring_.communicators.push_back({Operation::all_to_all});
      for (const RankId rank : ranks) {
        if (ranks.size() > 1)
          seat(rank, group, ExchangeKind::tokens, width / static_cast<double>(ranks.size()));
        const double share = static_cast<double>(group.within(wiring_.processes[rank]).count() - 1) / width;
        LocalPart& local = connection(rank, ExchangeKind::tokens).local;
        if (share > local.share) local = {1, share};
      }
    }
  }

  void join_stages(uint64_t stage, uint64_t next) {
    for (const RankId earlier : stages_[stage]) {
      const Replicas own = Replicas{0, layout_.data()}.within(wiring_.processes[earlier]);
      for (const RankId later : running(next, own)) {
        const Replicas shared = own.within(wiring_.processes[later]);
        join_pair(earlier, ExchangeKind::to_next, later, ExchangeKind::from_previous, shared);
        join_pair(later, ExchangeKind::to_previous, earlier, ExchangeKind::from_next, shared);
      }
    }
  }

  void join_pair(RankId sender, ExchangeKind out, RankId receiver, ExchangeKind in, Replicas shared) {
    wiring_.communicators.push_back({Operation::send});
    seat(sender, shared, out, static_cast<double>(shared.count()));
    seat(receiver, shared, in, static_cast<double>(shared.count()));
    if (wiring_.processes[sender].worker == wiring_.processes[receiver].worker)
      connection(sender, out).seats.back().before = {1, 1};
  }

  /// The processes of `stage` that run any of `replicas`.
  std::vector<RankId> running(uint64_t stage, Replicas replicas) const {
    const std::vector<RankId>& all = stages_[stage];
    const auto first = std::partition_point(all.begin(), all.end(), [&](RankId rank) {
      return wiring_.processes[rank].end_replica() <= replicas.first;
    });
    const auto end = std::partition_point(
        first, all.end(), [&](RankId rank) { return wiring_.processes[rank].first_replica < replicas.end; });
    return {first, end};
  }

  /// Adds a process to the newest communicator, with the network cards of its GPUs among `replicas`.
  void seat(RankId rank, Replicas replicas, ExchangeKind exchange, double buffers) {
    const WiredProcess& process = wiring_.processes[rank];
    const Replicas own = replicas.within(process);
    const auto card_of = [&](uint64_t replica) {
      const uint64_t gpu = process.first_gpu + (replica - process.first_replica) * layout_.tensor;
      return static_cast<uint32_t>(gpu * cluster_.nics_per_worker / cluster_.gpus_per_worker);
    };
    const uint32_t first_card = card_of(own.first);
    std::vector<Member>& members = wiring_.communicators.back().members;
    connection(rank, exchange)
        .seats.push_back({static_cast<uint32_t>(wiring_.communicators.size() - 1),
                          static_cast<MemberId>(members.size()), buffers});
    members.push_back({rank, process.worker, first_card, std::max(card_of(own.end) - first_card, 1U)});
  }

  Connection& connection(RankId rank, ExchangeKind exchange) {
    return wiring_.processes[rank].connections[static_cast<size_t>(exchange)];
  }

  const Layout& layout_;
  const ClusterSettings& cluster_;
  std::vector<std::vector<RankId>> stages_;
  Wiring wiring_;
};

/// All stages reduce their gradients together, and gather their weights together. The rest goes stage by
/// stage.
std::pair<Traffic, uint32_t> kind_and_burst(ExchangeKind exchange, uint32_t stage) {
  switch (exchange) {
    case ExchangeKind::gradients:
    case ExchangeKind::expert_gradients:
      return {Traffic::data, 0};
    case ExchangeKind::weights:
    case ExchangeKind::expert_weights:
      return {Traffic::data, 1};
    case ExchangeKind::tokens:
      return {Traffic::expert, stage};
    default:
      return {Traffic::pipeline, 2 * stage + (exchange == ExchangeKind::to_next ? 0 : 1)};
  }
}

}  // namespace

std::vector<CommunicatorTraffic> traffic_of(Wiring wiring, const std::vector<StageScript>& scripts) {
  std::vector<CommunicatorTraffic> all(wiring.communicators.size());
  for (const WiredProcess& process : wiring.processes)
    for (size_t exchange = 0; exchange < exchange_kinds; ++exchange)
      for (const Connection::Seat& seat : process.connections[exchange].seats) {
        if (seat.member != 0) continue;
        CommunicatorTraffic& traffic = all[seat.communicator];
        traffic.spec = std::move(wiring.communicators[seat.communicator]);
        std::tie(traffic.kind, traffic.burst) =
            kind_and_burst(static_cast<ExchangeKind>(exchange), process.stage);
        for (const auto& [bytes, count] : scripts[process.stage].exchanges[exchange])
          add_requests(traffic.requests, {seat.elements(bytes), count});
      }
  return all;
}

Wiring wire(const Layout& layout, const std::vector<StageScript>& scripts, const Allocation& allocation,
            const ClusterSettings& cluster) {
  return WiringBuilder(layout, cluster).wire(scripts, allocation);
}

}  // namespace trainyard
