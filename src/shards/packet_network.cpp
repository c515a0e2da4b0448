#include "shards/packet_network.hpp"

#include <optional>
#include <utility>

#include "core/errors.hpp"
#include "shards/window_loop.hpp"

namespace trainyard {

struct PacketNetwork::State {
  explicit State(const PacketSetup& setup) : loop(setup, account) {}

  packet::Session& session(CommunicatorId id) { return *loop.shards().network().sessions().at(id); }

  void command(Time at, const packet::Step& step, uint16_t priority = 0) {
    Shard& shard = loop.shards().shard_of(step);
    const double began = shard.wall_log().begin();
    loop.command(at, step, priority);
    shard.wall_log().add(began, ActorKind::fabric, shard.index(), 0, WallSpan::Activity::message);
  }

  /// Gets ready for a change at `at`, by handling the commands that have come since the pause. Those only put
  /// packets on their first links, so nothing arrives.
  void prepare_change(std::optional<Time> at) {
    if (!at || paused_at != at)
      throw RunError("the packet network was changed without a pause; this is a fault in trainyard");
    loop.pause(*at);
  }

  PacketAccount account;
  WindowLoop loop;
  std::optional<Time> paused_at = Time();  ///< A new network is as if it had paused at 0.
};

PacketNetwork::PacketNetwork(const PacketSetup& setup) : state_(std::make_unique<State>(setup)) {}

PacketNetwork::~PacketNetwork() = default;

Time PacketNetwork::next_arrival() const {
  return state_->loop.next_arrival();
}

void PacketNetwork::run(HostSide& hosts, Time until) {
  state_->paused_at.reset();
  state_->loop.run(hosts, until);
}

void PacketNetwork::pause(Time at, HostSide& hosts) {
  state_->loop.pause(at);
  state_->loop.announce(hosts);
  state_->paused_at = at;
}

void PacketNetwork::inherit(std::span<const PortCounts> ports) {
  state_->loop.shards().network().ports().inherit(ports);
}

void PacketNetwork::open(CommunicatorId id, std::shared_ptr<const RoutedPlan> plan) {
  state_->prepare_change(state_->paused_at);
  state_->loop.shards().open(id, plan);
  state_->loop.note_opening();
}

void PacketNetwork::close(Time at, CommunicatorId id) {
  state_->prepare_change(at);
  state_->loop.shards().close(id);
  state_->loop.note_closing();
}

void PacketNetwork::take_over(Time at, Fabric& other, std::span<const CommunicatorId> ids) {
  State& giver = *dynamic_cast<PacketNetwork&>(other).state_;
  state_->prepare_change(at);
  giver.prepare_change(at);
  if (ids.empty()) return;
  state_->loop.shards().take_over(giver.loop.shards(), ids);
  state_->loop.note_traffic_from(giver.loop);
  giver.loop.note_closing();
}

void PacketNetwork::declare(CommunicatorId id, uint64_t elements) {
  ++state_->account.commands;
  state_->session(id).declare(elements);
}

void PacketNetwork::start(Time at, CommunicatorId id, MemberId member) {
  ++state_->account.commands;
  state_->command(at, state_->session(id).start_step(member));
}

void PacketNetwork::set_priority(Time at, CommunicatorId id, uint32_t priority) {
  ++state_->account.commands;
  const packet::Session& session = state_->session(id);
  for (MemberId member = 0; member < session.plan().members.size(); ++member)
    state_->command(at, session.priority_step(member),
                    std::min<uint32_t>(priority, packet::Packet::max_priority));
}

PacketAccount PacketNetwork::take_account() {
  state_->loop.shards().settle();
  state_->account.freed_ports = state_->loop.shards().network().ports().take_freed();
  return std::exchange(state_->account, {});
}

}  // namespace trainyard
