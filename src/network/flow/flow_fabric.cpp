#include "network/flow/flow_fabric.hpp"

#include <utility>

#include "network/flow/traffic.hpp"
#include "network/id_map.hpp"

namespace trainyard {
namespace {

using flow::Stream;

/// Keeps the open communicators, and turns members' starts into traffic.
class FlowFabric final : public ControlFabric {
 public:
  FlowFabric(const NetworkSettings& network, const Topology& topology, bool priorities)
      : network_(network), topology_(topology), traffic_(links_, network.slots, priorities) {}

  void open(CommunicatorId id, std::shared_ptr<const RoutedPlan> plan) override {
    Opened& opened = *opened_.add(id, std::make_unique<Opened>(id, std::move(plan), network_, topology_));
    opened.communicator.number_links(links_.number(opened.communicator.links()));
    for (Stream& stream : opened.streams) {
      links_.add(stream);
      traffic_.add(stream);
    }
  }

  void close(Time at, CommunicatorId id) override {
    traffic_.move_to(at);
    const std::unique_ptr<Opened> opened = opened_.remove(id);
    for (Stream& stream : opened->streams) {
      traffic_.remove(stream);
      links_.remove(stream);
    }
    for (const flow::LinkNumber link : opened->communicator.link_numbers())
      if (!links_.is_used(link)) traffic_.forget(link);
  }

  void declare(CommunicatorId id, uint64_t elements) override {
    opened_.at(id)->communicator.declare(elements);
  }

  void start(Time at, CommunicatorId id, MemberId member) override {
    Opened& opened = *opened_.at(id);
    if (opened.streams.size() > 1) return start_alone(at, opened, member);
    Stream& stream = opened.streams[0];
    if (!stream.gate.opens_with(member)) return;
    traffic_.move_to(at);
    if (stream.mode != Stream::Mode::idle) {
      ++stream.waiting;
      return;
    }
    stream.take(opened.communicator.take_size(false));
    stream.start_together(at);
    traffic_.set_off(stream);
  }

  void set_priority(Time at, CommunicatorId id, uint32_t priority) override {
    Opened& opened = *opened_.at(id);
    opened.communicator.priority = priority;
    for (Stream& stream : opened.streams) {
      if (!stream.under_way() || stream.priority == priority) continue;
      traffic_.move_to(at);
      traffic_.change_priority(stream);
    }
  }

  void take_over(Time at, Fabric& other, std::span<const CommunicatorId> ids) override {
    auto& from = dynamic_cast<FlowFabric&>(other);
    traffic_.move_to(at);
    from.traffic_.move_to(at);
    flow::Renumbering renumbering(from.links_.size(), flow::not_moved);
    std::vector<Stream*> streams;
    for (const CommunicatorId id : ids) {
      Opened& opened = *opened_.add(id, from.opened_.remove(id));
      links_.take_over(from.links_, opened.communicator.link_numbers(), renumbering);
      opened.communicator.renumber_links(renumbering);
      for (Stream& stream : opened.streams) streams.push_back(&stream);
    }
    traffic_.take_over(from.traffic_, ids, streams, renumbering);
  }

  Time next_time() const override { return traffic_.next_time(); }

  void advance(Time now, std::vector<Arrival>& arrivals) override { traffic_.advance(now, arrivals); }

  std::span<const Stream> streams_of(CommunicatorId id) { return opened_.at(id)->streams; }

 private:
  struct Opened {
    Opened(CommunicatorId id, std::shared_ptr<const RoutedPlan> plan, const NetworkSettings& network,
           const Topology& topology)
        : communicator(id, std::move(plan), network, topology) {
      const uint32_t count = communicator.members_drift() ? 2 : 1;
      streams.reserve(count);
      for (uint32_t turn = 0; turn < count; ++turn) streams.emplace_back(communicator, turn);
      if (count > 1) turns.resize(communicator.plan->members.size());
    }

    flow::Communicator communicator;
    std::vector<Stream> streams;
    std::vector<uint8_t> turns;  ///< By member: the stream of its next collective.
  };

  /// A member sets off without waiting for the others.
  void start_alone(Time at, Opened& opened, MemberId member) {
    Stream& stream = opened.streams[opened.turns[member]];
    const Stream& other = opened.streams[opened.turns[member] ^= 1];
    traffic_.move_to(at);
    stream.all_started = stream.gate.opens_with(member);
    if (stream.mode != Stream::Mode::idle) return traffic_.join(stream, member);
    stream.take(opened.communicator.take_size(other.mode != Stream::Mode::idle));
    stream.starts.assign(1, {at, {member, member + 1}});
    stream.since = at;
    traffic_.set_off(stream);
  }

  const NetworkSettings& network_;
  const Topology& topology_;
  IdMap<std::unique_ptr<Opened>> opened_;  ///< By communicator.
  flow::LinkTable links_;
  flow::Traffic traffic_;
};

}  // namespace

std::unique_ptr<ControlFabric> make_flow_fabric(const NetworkSettings& network, const Topology& topology,
                                                bool priorities) {
  return std::make_unique<FlowFabric>(network, topology, priorities);
}

std::span<const Stream> streams_of(ControlFabric& fabric, CommunicatorId id) {
  return dynamic_cast<FlowFabric&>(fabric).streams_of(id);
}

}  // namespace trainyard
