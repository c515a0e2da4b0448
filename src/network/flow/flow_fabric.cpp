#include "network/flow/flow_fabric.hpp"

#include <algorithm>
#include <utility>

#include "core/pool.hpp"
#include "network/flow/traffic.hpp"

namespace trainyard {
namespace {

using flow::Stream;

/// Keeps the open communicators and who shares links with whom, and turns members' starts into traffic.
class FlowFabric final : public ControlFabric {
 public:
  FlowFabric(const NetworkSettings& network, const Topology& topology)
      : network_(network),
        topology_(topology),
        users_(topology.links().size()),
        traffic_(topology.links().size(), network.slots) {}

  void open(CommunicatorId id, std::shared_ptr<const RoutedPlan> plan) override {
    if (opened_.size() <= id) opened_.resize(id + 1);
    Opened& opened = *(opened_[id] = std::make_unique<Opened>(id, std::move(plan), network_, topology_));
    const size_t streams = opened.communicator.members_drift() ? 2 : 1;
    opened.streams.reserve(streams);
    while (opened.streams.size() < streams) {
      Stream& stream = opened.streams.emplace_back(numbers_.take(), opened.communicator);
      meet_neighbours(stream, opened.links);
      traffic_.add(stream);
    }
  }

  void close(Time at, CommunicatorId id) override {
    traffic_.move_to(at);
    for (Stream& stream : opened_[id]->streams) {
      traffic_.remove(stream);
      numbers_.give_back(stream.number);
      for (const LinkId link : opened_[id]->links) std::erase(users_[link], &stream);
      for (Stream* other : stream.neighbours) std::erase(other->neighbours, &stream);
    }
    opened_[id].reset();
  }

  void declare(CommunicatorId id, uint64_t elements) override { opened_[id]->communicator.declare(elements); }

  void start(Time at, CommunicatorId id, MemberId member) override {
    Opened* opened = opened_[id].get();
    if (opened == nullptr) return;
    if (opened->streams.size() > 1) return start_alone(at, *opened, member);
    Stream& stream = opened->streams[0];
    if (!stream.gate.opens_with(member)) return;
    traffic_.move_to(at);
    if (stream.mode != Stream::Mode::idle) {
      ++stream.waiting;
      return;
    }
    stream.take(opened->communicator.take_size(false));
    stream.start_together(at);
    traffic_.set_off(stream);
  }

  void set_priority(Time at, CommunicatorId id, uint32_t priority) override {
    Opened* opened = opened_[id].get();
    if (opened == nullptr) return;
    opened->communicator.priority = priority;
    for (Stream& stream : opened->streams) {
      if (!stream.under_way() || stream.priority == priority) continue;
      traffic_.move_to(at);
      traffic_.change_priority(stream);
    }
  }

  Time next_time() const override { return traffic_.next_time(); }

  void advance(Time now, std::vector<Arrival>& arrivals) override {
    traffic_.move_to(now);
    traffic_.advance(arrivals);
  }

 private:
  struct Opened {
    Opened(CommunicatorId id, std::shared_ptr<const RoutedPlan> plan, const NetworkSettings& network,
           const Topology& topology)
        : communicator(id, std::move(plan), network, topology),
          links(communicator.plan->links()),
          turns(communicator.plan->members.size()) {}

    flow::Communicator communicator;
    std::vector<LinkId> links;
    std::vector<Stream> streams;
    std::vector<uint8_t> turns;  ///< By member: the stream of its next collective.
  };

  void meet_neighbours(Stream& stream, const std::vector<LinkId>& links) {
    for (const LinkId link : links) {
      for (Stream* other : users_[link]) {
        if (!other->neighbours.empty() && other->neighbours.back() == &stream) continue;
        other->neighbours.push_back(&stream);
        stream.neighbours.push_back(other);
      }
      users_[link].push_back(&stream);
    }
  }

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

  NetworkSettings network_;
  const Topology& topology_;
  std::vector<std::unique_ptr<Opened>> opened_;  ///< By communicator.
  std::vector<std::vector<Stream*>> users_;      ///< By link.
  NumberPool numbers_;                           ///< Of streams. Using them again keeps the agenda small.
  flow::Traffic traffic_;
};

}  // namespace

std::unique_ptr<ControlFabric> make_flow_fabric(const NetworkSettings& network, const Topology& topology) {
  return std::make_unique<FlowFabric>(network, topology);
}

}  // namespace trainyard
