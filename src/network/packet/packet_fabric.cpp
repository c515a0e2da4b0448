#include "network/packet/packet_fabric.hpp"

namespace trainyard {

PacketFabric::PacketFabric(const Settings& settings, const Topology& topology, const Partition& partition,
                           uint32_t shard, bool priorities, std::shared_ptr<packet::ThreadGroup> group)
    : wires_(settings, topology, partition, shard, priorities, std::move(group)) {}

void PacketFabric::begin_window(Window window, std::span<packet::Batch> outgoing,
                                std::vector<Arrival>& arrivals) {
  if (const packet::Tick shift = wires_.epoch_shift(window); shift != 0)
    for (auto& entry : sessions_) entry.second->rebase(shift);
  window_events_ = wires_.begin_window(window, outgoing, arrivals);
}

packet::Session* PacketFabric::catch_up(Time at, CommunicatorId id) {
  wires_.run_workers_until(wires_.tick_of(at));
  const auto found = sessions_.find(id);
  return found == sessions_.end() ? nullptr : found->second.get();
}

void PacketFabric::open(CommunicatorId id, std::shared_ptr<const RoutedPlan> plan) {
  const auto make = plan->trees.empty() ? packet::make_streams : packet::make_aggregation;
  sessions_[id] = make(wires_, id, plan);
}

void PacketFabric::close(Time at, CommunicatorId id) {
  wires_.run_all_until(wires_.tick_of(at));
  sessions_.erase(id);
}

void PacketFabric::declare(CommunicatorId id, uint64_t elements) {
  sessions_.at(id)->declare(elements);
}

void PacketFabric::start(Time at, CommunicatorId id, MemberId member) {
  if (packet::Session* session = catch_up(at, id)) session->start(wires_.tick_of(at), member);
}

void PacketFabric::set_priority(Time at, CommunicatorId id, uint32_t priority) {
  if (packet::Session* session = catch_up(at, id))
    session->set_priority(std::min<uint32_t>(priority, packet::Packet::max_priority));
}

}  // namespace trainyard
