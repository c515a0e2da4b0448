#include <gmock/gmock.h>

#include "network/fabric.hpp"

namespace trainyard {
namespace {

using testing::ElementsAre;

/// Packets hold one element and take 1 us on a wire; links have a latency of 1 us. Times are in us.
class ControlFabricTest : public testing::Test {
 protected:
  ControlFabricTest() {
    settings.cluster.racks = settings.cluster.workers_per_rack = 4;
    settings.cluster.link.bandwidth = settings.cluster.uplink.bandwidth = Bandwidth::gbps(8);
    settings.network = {.model = NetworkModel::flow, .mtu = 1000, .elements_per_packet = 1};
  }

  CommunicatorId open(const std::vector<WorkerId>& workers, const std::string& algorithm = "switchml") {
    if (!fabric) {
      topology = make_topology(settings);
      fabric = make_control_fabric(settings, *topology, priorities);
    }
    CommunicatorSpec spec{algorithm == "send" ? Operation::send : Operation::all_reduce};
    for (const WorkerId worker : workers) spec.members.push_back({0, worker});
    const auto id = static_cast<CommunicatorId>(members.size());
    members.push_back(workers.size());
    fabric->open(id, std::make_shared<RoutedPlan>(route_plan(spec, algorithm, id, 0, settings, *topology)));
    return id;
  }

  CommunicatorId start(CommunicatorId id, uint64_t packets, int64_t at = 0) {
    run_before(Time::us(at));
    fabric->declare(id, packets);
    for (MemberId member = 0; member < members[id]; ++member) fabric->start(Time::us(at), id, member);
    return id;
  }

  void run_before(Time limit) {
    while (fabric->next_time() < limit) fabric->advance(fabric->next_time(), arrivals);
  }

  void start_member(CommunicatorId id, MemberId member, Time at) {
    run_before(at);
    fabric->start(at, id, member);
  }

  std::vector<double> ends(CommunicatorId id, MemberId member = 1) {
    run_before(Time::never());
    std::vector<double> times;
    for (const Arrival& arrival : arrivals)
      if (arrival.communicator == id && arrival.member == member) times.push_back(arrival.at.in_ps() / 1e6);
    return times;
  }

  double end(CommunicatorId id, MemberId member = 1) { return ends(id, member).at(0); }

  Settings settings;
  bool priorities = false;
  std::shared_ptr<const Topology> topology;
  std::unique_ptr<ControlFabric> fabric;
  std::vector<size_t> members;
  std::vector<Arrival> arrivals;
};

constexpr uint64_t many = 1'000'000;
constexpr double close_enough = 3e-3 * many;

TEST_F(ControlFabricTest, IdealCollectiveEndsWithTheLastStart) {
  settings.network.model = NetworkModel::ideal;
  const CommunicatorId id = open({0, 1, 4}, "ring");
  fabric->declare(id, many);
  fabric->start(Time::us(1), id, 2);
  fabric->start(Time::us(2), id, 0);
  EXPECT_EQ(fabric->next_time(), Time::never());
  fabric->start(Time::us(7), id, 1);
  EXPECT_THAT(ends(id), ElementsAre(7));
  EXPECT_EQ(arrivals.size(), 3);
}

TEST_F(ControlFabricTest, IdealSendNeedsOnlyItsSender) {
  settings.network.model = NetworkModel::ideal;
  const CommunicatorId id = open({4, 0}, "send");
  fabric->declare(id, many);
  fabric->start(Time::us(3), id, 0);
  EXPECT_THAT(ends(id), ElementsAre(3));
  EXPECT_EQ(arrivals.size(), 1);
}

TEST_F(ControlFabricTest, AloneItPaysForWiresLatenciesAndForwarding) {
  // The last of 118 packets leaves at 118; then come 4 latencies and 3 more wires.
  EXPECT_DOUBLE_EQ(end(start(open({0, 4}), 118)), 125);
  // 6 rounds of 25 packets, 2 latencies and 1 more wire.
  EXPECT_DOUBLE_EQ(end(start(open({8, 9, 10, 11}, "ring"), 100, 1000)), 1000 + 6 * 28);
  // Shares of 50, 25, 25 and 50.
  EXPECT_DOUBLE_EQ(end(start(open({8, 9, 10, 11}, "halving_doubling"), 100, 2000)), 2000 + 150 + 4 * 3);
}

TEST_F(ControlFabricTest, SmallWindowWaitsForRoundTrips) {
  settings.network.slots = 2;
  // A round trip is 8. The fifth pair leaves at 32, and its second packet is back 1 + 8 later.
  EXPECT_DOUBLE_EQ(end(start(open({0, 4}), 10)), 41);
}

TEST_F(ControlFabricTest, SendsQueueBehindEachOther) {
  const CommunicatorId id = open({0, 1}, "send");
  for (int send = 0; send < 2; ++send) {
    fabric->declare(id, many);
    fabric->start(Time(), id, 0);
  }
  EXPECT_THAT(ends(id), ElementsAre(many + 3, testing::DoubleNear(2 * many + 3, 3)));
}

TEST_F(ControlFabricTest, NewcomerHalvesThePaceOfThoseItMeets) {
  const CommunicatorId first = start(open({0, 4}), 3 * many);
  const CommunicatorId apart = start(open({8, 12}), 3 * many);
  const CommunicatorId second = start(open({1, 5}), many, many);
  EXPECT_NEAR(end(second), 3 * many, close_enough);
  EXPECT_NEAR(end(first), 4 * many, close_enough);
  EXPECT_DOUBLE_EQ(end(apart), 3 * many + 7);
}

TEST_F(ControlFabricTest, TwoQueuesInARowHalveTheShare) {
  // With queues q, windows w give w / 2q + w / q = 1: a third, where max-min sharing would give a half.
  const CommunicatorId through_both = start(open({0, 1}, "send"), many);
  start(open({0, 2}, "send"), 5 * many);
  start(open({3, 1}, "send"), 5 * many);
  EXPECT_NEAR(end(through_both), 3 * many, 3 * close_enough);
}

TEST_F(ControlFabricTest, QueuesSideBySideDoNotAddUp) {
  const CommunicatorId on_both = start(open({0, 1}), many);
  start(open({0, 2}), 5 * many);
  start(open({1, 3}), 5 * many);
  EXPECT_NEAR(end(on_both), 2 * many, 3 * close_enough);
}

TEST_F(ControlFabricTest, OnePacketWaitsBehindAWholeWindow) {
  start(open({0, 1}), many);
  EXPECT_NEAR(end(start(open({0, 2}), 1, 1000)), 1000 + 512, 4);
}

TEST_F(ControlFabricTest, PrioritiesAreStrictAndCanChange) {
  priorities = true;
  const CommunicatorId first = start(open({0, 4}), 2 * many);
  const CommunicatorId second = open({1, 5});
  fabric->set_priority(Time(), second, 2);
  start(second, 2 * many);
  run_before(Time::us(many));
  fabric->set_priority(Time::us(many), first, 3);
  EXPECT_NEAR(end(second), 3 * many, close_enough);
  EXPECT_NEAR(end(first), 4 * many, close_enough);
}

TEST_F(ControlFabricTest, ClosingFreesTheLinks) {
  const CommunicatorId closed = start(open({0, 4}), 9 * many);
  const CommunicatorId other = start(open({1, 5}), 2 * many);
  run_before(Time::us(2 * many));
  fabric->close(Time::us(2 * many), closed);
  EXPECT_NEAR(end(other), 3 * many, close_enough);
  EXPECT_THAT(ends(closed), ElementsAre());
}

TEST_F(ControlFabricTest, NewcomerFindsALoneCollectiveInItsPresentStage) {
  // Stages of 2, 1, 1 and 2 million; only the middle two cross racks, with two channels on each uplink.
  const CommunicatorId staged = start(open({0, 1, 4, 5}, "halving_doubling"), 4 * many);
  const CommunicatorId late = start(open({2, 6}), many, 6 * many + 100);
  EXPECT_NEAR(end(late), 7 * many, close_enough);
  EXPECT_NEAR(end(staged), 8 * many, close_enough);
}

TEST_F(ControlFabricTest, SprayingSharesAllUplinks) {
  settings.cluster.topology = "leaf_spine";
  settings.cluster.oversubscription = 2;
  settings.network.routing = Routing::spray;
  for (WorkerId worker = 0; worker < 3; ++worker) start(open({worker, worker + 4}, "send"), many);
  EXPECT_NEAR(end(0), 1.5 * many, close_enough);  // three senders on two uplinks
}

TEST_F(ControlFabricTest, RingsThatMeetShareTheirLinks) {
  // Each sends 2 rounds of 50,000 over the uplinks. The first has sent 40,000 when the second joins.
  const CommunicatorId first = start(open({0, 4}, "ring"), 100'000);
  const CommunicatorId second = start(open({1, 5}, "ring"), 100'000, 40'000);
  EXPECT_NEAR(end(first), 160'000, 2 * 512);
  EXPECT_NEAR(end(second), 200'000, 2 * 512);
}

TEST_F(ControlFabricTest, UrgentRingOvertakesQueuedTrains) {
  priorities = true;
  const CommunicatorId patient = open({0, 4}, "ring");
  fabric->set_priority(Time(), patient, 1);
  start(patient, 10'000);
  // 2 rounds of 50 packets, 4 latencies and 3 more wires, as on an empty network.
  EXPECT_DOUBLE_EQ(end(start(open({0, 4}, "ring"), 100, 1000)), 1000 + 2 * 57);
  EXPECT_NEAR(end(patient), 10'000 + 2 * 7 + 100, 1);
}

TEST_F(ControlFabricTest, RingsGoOnAsFluidsWhenTheyMeetOne) {
  // Each ring has 80,000 left at 40,000. The newcomer gets a third of the uplinks, which are never idle.
  const CommunicatorId first = start(open({0, 4}, "ring"), 100'000);
  start(open({1, 5}, "ring"), 100'000);
  EXPECT_NEAR(end(start(open({2, 6}), 10'000, 40'000)), 70'000, 512);
  EXPECT_NEAR(end(first), 210'000, 4 * 512);
}

TEST_F(ControlFabricTest, ClosedRingLeavesOnlyItsQueue) {
  const CommunicatorId closed = start(open({0, 4}, "ring"), 100'000);
  const CommunicatorId other = start(open({1, 5}, "ring"), 100'000);
  run_before(Time::us(40'000));
  fabric->close(Time::us(40'000), closed);
  EXPECT_NEAR(end(other), 120'000, 2 * 512);
  EXPECT_THAT(ends(closed), ElementsAre());
}

TEST_F(ControlFabricTest, RingSpeedsUpInItsLastRoundWhenItsRivalCloses) {
  // At half pace it has sent 90,000 of its 100,000 by 180,000.
  const CommunicatorId closed = start(open({0, 4}, "ring"), 100'000);
  const CommunicatorId other = start(open({1, 5}, "ring"), 100'000);
  run_before(Time::us(180'000));
  fabric->close(Time::us(180'000), closed);
  EXPECT_NEAR(end(other), 190'000, 512);
}

TEST_F(ControlFabricTest, LinkForgetsItsQueueWithItsLastUser) {
  const CommunicatorId first = start(open({0, 4}, "ring"), 800);
  const CommunicatorId second = start(open({0, 4}, "ring"), 800);
  run_before(Time::us(10));
  for (const CommunicatorId id : {first, second}) fabric->close(Time::us(10), id);
  // Two rings of 2 rounds of 50 packets keep the link busy, and the last packet has 7 more to go.
  start(open({0, 4}, "ring"), 100, 10);
  EXPECT_NEAR(end(start(open({0, 4}, "ring"), 100, 10)), 10 + 200 + 7, 7);
}

TEST_F(ControlFabricTest, RingsOfAnySizeShareTheirLinks) {
  // As above, with ten million times the packets.
  const CommunicatorId first = start(open({0, 4}, "ring"), many * many);
  const CommunicatorId second = start(open({1, 5}, "ring"), many * many, 400'000 * many);
  EXPECT_NEAR(end(first), 1.6e12, 1e4);
  EXPECT_NEAR(end(second), 2e12, 1e4);
}

TEST_F(ControlFabricTest, SmallRingsShareTheirLinksAsTrains) {
  // The uplinks carry both rings' 2 rounds of 400 packets, and the second ring fills the first one's gaps.
  start(open({0, 4}, "ring"), 800);
  EXPECT_NEAR(end(start(open({1, 5}, "ring"), 800, 200)), 1600 + 7, 7);
}

TEST_F(ControlFabricTest, LargeRingsLoseNoPacketsWhenASmallOneComes) {
  // The uplinks are never idle, so the last of the three ends when all their packets are through.
  const CommunicatorId first = start(open({0, 4}, "ring"), 100'000);
  const CommunicatorId second = start(open({1, 5}, "ring"), 100'000);
  const CommunicatorId small = start(open({2, 6}, "ring"), 1000, 40'000);
  EXPECT_NEAR(std::max(end(first), end(second)), 201'000, 30);
  // Each of its 2 rounds is a window, beside two others.
  EXPECT_NEAR(end(small), 40'000 + 2 * 3 * 500, 512);
}

TEST_F(ControlFabricTest, InCompanyEachMemberEndsAtItsOwnTime) {
  // Member 1 hands in 1,000 packets, 0 and 2 swap 500 twice, and 1 gets 1,000 back. Each step, and the
  // go-ahead, adds 3 in transit.
  const CommunicatorId staged = start(open({0, 1, 2}, "halving_doubling"), 1000);
  start(open({2, 3}, "ring"), 2, 100);
  EXPECT_NEAR(end(staged, 2), 2000 + 3 * 3, 4);
  EXPECT_NEAR(end(staged, 1), 3000 + 4 * 3, 4);
  EXPECT_EQ(arrivals.size(), 5);
}

TEST_F(ControlFabricTest, InCompanyAMemberSendsBeforeTheOthersHaveStarted) {
  // Member 1's hand-in is there long before member 0 starts, which leaves 500, 500 and 1,000.
  const CommunicatorId staged = open({0, 1, 2}, "halving_doubling");
  fabric->declare(staged, 1000);
  start_member(staged, 1, Time());
  start(open({2, 3}, "ring"), 2, 100);
  start_member(staged, 2, Time::us(4000));
  start_member(staged, 0, Time::us(5000));
  EXPECT_NEAR(end(staged), 5000 + 2000 + 3 * 3, 4);
}

TEST_F(ControlFabricTest, CollectiveThatMeetsAFluidWaitsForAllItsMembers) {
  const CommunicatorId staged = open({0, 1}, "halving_doubling");
  fabric->declare(staged, 1000);
  start_member(staged, 0, Time());
  start(open({0, 2}), 1, 100);
  start_member(staged, 1, Time::us(5000));
  EXPECT_DOUBLE_EQ(end(staged), 5000 + 2 * (500 + 3));
  EXPECT_EQ(arrivals.size(), 4);
}

TEST_F(ControlFabricTest, UrgentRingWaitsForThePacketOnTheWire) {
  priorities = true;
  const CommunicatorId patient = open({0, 4}, "ring");
  fabric->set_priority(Time(), patient, 1);
  start(patient, 10'000);
  const CommunicatorId urgent = open({0, 4}, "ring");
  fabric->declare(urgent, 100);
  for (const MemberId member : {0, 1}) start_member(urgent, member, Time::ns(1'000'400));
  EXPECT_DOUBLE_EQ(end(urgent), 1001 + 2 * 57);
}

TEST_F(ControlFabricTest, ShareThatOvertakesItsPredecessorWaitsForIt) {
  priorities = true;
  // Member 0 queues its first round behind a ring that fills its link for 10,000. Its second round is urgent
  // and passes at once, but the others cannot answer before they have the first.
  const CommunicatorId blocker = open({0, 1}, "ring");
  const CommunicatorId served = open({0, 4, 8}, "parameter_server");
  fabric->set_priority(Time(), blocker, 2);
  fabric->set_priority(Time(), served, 3);
  start(blocker, 10'000);
  fabric->declare(served, 300);
  start_member(served, 0, Time::us(300));
  fabric->set_priority(Time::us(300), served, 1);
  for (const MemberId member : {1, 2}) start_member(served, member, Time::us(500));
  EXPECT_GT(end(served, 0), 10'000);
}

}  // namespace
}  // namespace trainyard
