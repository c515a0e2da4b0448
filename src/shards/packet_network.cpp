#include "shards/packet_network.hpp"

#include <optional>
#include <utility>

#include "core/errors.hpp"
#include "shards/shard_set.hpp"
#include "shards/window_loop.hpp"

namespace trainyard {

struct PacketNetwork::State {
  explicit State(const PacketSetup& given) : setup(given), shards(given, account), loop(given, account) {}

  void post(CommunicatorId id, const Command& command) {
    shards.post(id, command);
    if (command.kind != Command::Kind::declare) loop.expect_command(command.at);
    ++account.commands;
    has_commands = true;
  }

  /// Gets ready for a change at `at`, by handling the commands that have come since the pause. Those only put
  /// packets on their first links, so nothing arrives.
  void prepare_change(std::optional<Time> at) {
    if (!at || paused_at != at || (std::exchange(has_commands, false) && !loop.pause(*at).empty()))
      throw RunError("the packet network was changed without a pause; this is a fault in trainyard");
  }

  void finish_change() { loop.set_shards(shards.shards()); }

  const PacketSetup& setup;
  PacketAccount account;
  ShardSet shards;
  WindowLoop loop;
  std::optional<Time> paused_at = Time();  ///< A new network is as if it had paused at 0.
  bool has_commands = false;               ///< Since the pause.
};

PacketNetwork::PacketNetwork(const PacketSetup& setup) : state_(std::make_unique<State>(setup)) {}

PacketNetwork::~PacketNetwork() = default;

Time PacketNetwork::next_arrival() const {
  const Window next = state_->loop.next();
  return next == no_window ? Time::never() : state_->setup.partition.start_of(next + 1);
}

void PacketNetwork::run(HostSide& hosts, Time until) {
  state_->paused_at.reset();
  state_->loop.run(hosts, until);
}

void PacketNetwork::pause(Time at, HostSide& hosts) {
  const std::vector<Arrival> arrivals = state_->loop.pause(at);
  state_->paused_at = at;
  state_->has_commands = false;
  if (!arrivals.empty()) hosts.expect(arrivals);
}

void PacketNetwork::inherit(std::span<const PortCounts> ports) {
  state_->shards.inherit(ports);
}

void PacketNetwork::open(CommunicatorId id, std::shared_ptr<const RoutedPlan> plan) {
  state_->prepare_change(state_->paused_at);
  state_->shards.open(id, plan, state_->loop.present());
  state_->finish_change();
}

void PacketNetwork::close(Time at, CommunicatorId id) {
  state_->prepare_change(at);
  state_->shards.close(id, state_->loop.present());
  state_->finish_change();
}

void PacketNetwork::take_over(Time at, Fabric& other, std::span<const CommunicatorId> ids) {
  State& giver = *dynamic_cast<PacketNetwork&>(other).state_;
  state_->prepare_change(at);
  giver.prepare_change(at);
  state_->shards.take_over(giver.shards, ids, state_->loop.present());
  state_->finish_change();
  giver.finish_change();
}

void PacketNetwork::declare(CommunicatorId id, uint64_t elements) {
  state_->post(id, {.value = elements, .kind = Command::Kind::declare});
}

void PacketNetwork::start(Time at, CommunicatorId id, MemberId member) {
  state_->post(id, {.at = at, .value = member, .kind = Command::Kind::start});
}

void PacketNetwork::set_priority(Time at, CommunicatorId id, uint32_t priority) {
  state_->post(id, {.at = at, .value = priority, .kind = Command::Kind::set_priority});
}

PacketAccount PacketNetwork::take_account() {
  state_->shards.settle();
  const auto shards = static_cast<uint32_t>(state_->shards.shards().size());
  return std::exchange(state_->account, {.shards = shards});
}

}  // namespace trainyard
