#include <gmock/gmock.h>

#include "core/errors.hpp"
#include "scripted_island.hpp"

namespace trainyard {
namespace {

using testing::ElementsAre;

/// Packets hold one element and take 1 us on a wire; links have a latency of 1 us. Racks have two workers.
Settings small_cluster() {
  Settings settings;
  settings.cluster.racks = 4;
  settings.cluster.workers_per_rack = 2;
  settings.cluster.link.bandwidth = settings.cluster.uplink.bandwidth = Bandwidth::gbps(8);
  settings.cluster.link.latency = settings.cluster.uplink.latency = Time::us(1);
  settings.network = {.mtu = 1000, .slots = 16, .elements_per_packet = 1};
  return settings;
}

/// With ports that have queues, or without.
class PacketNetworkTest : public testing::TestWithParam<bool> {
 protected:
  Script script(const std::vector<WorkerId>& workers, const std::string& algorithm, uint64_t packets) const {
    return {cluster.plan(0, workers, algorithm), {packets}, std::vector<Time>(workers.size())};
  }

  std::vector<Time> arrivals(CommunicatorId id) {
    island.run_through(Time::never());
    return log[{id, 1}];
  }

  TestCluster cluster{small_cluster(), 4, GetParam()};
  ArrivalLog log;
  ScriptedIsland island{cluster.setup, log};
};
INSTANTIATE_TEST_SUITE_P(Queues, PacketNetworkTest, testing::Bool());

TEST_P(PacketNetworkTest, SumsInOneRackWithOneShard) {
  island.open(Time::us(5), 9, script({2, 3}, "switchml", 10));
  // The last packet sets off 9 us after the first, and takes 2 us on each of two links.
  EXPECT_THAT(arrivals(9), ElementsAre(Time::us(5 + 9 + 4)));
  EXPECT_EQ(island.network.take_account().shards, 1U);
}

TEST_P(PacketNetworkTest, WaitsForTheLastWorkerAcrossRacks) {
  Script summed = script({0, 6}, "switchml", 20);
  summed.gaps[1] = Time::us(100);
  island.open(Time(), 0, summed);
  // The late worker's results come back after 8 us, before it has used its 16 slots, so it never waits.
  EXPECT_THAT(arrivals(0), ElementsAre(Time::us(100 + 19 + 8)));
  EXPECT_EQ(island.network.take_account().shards, 2U);
}

TEST_P(PacketNetworkTest, AnnouncesNothingBeforeItsPromise) {
  island.open(Time(), 0, script({0, 1}, "send", 1));
  EXPECT_EQ(island.network.next_arrival(), Time::never());
  island.run_through(Time::ns(1999));
  EXPECT_EQ(island.network.next_arrival(), Time::us(4));  // Two links after the start.
  EXPECT_THAT(arrivals(0), ElementsAre(Time::us(4)));
}

TEST_P(PacketNetworkTest, CountsWaitingPacketsAsSentAndHandsThePortOn) {
  const Script sent = script({0, 1}, "send", 10);
  island.open(Time(), 0, sent);
  island.run_through(Time::ns(1500));
  island.close(Time::ns(1500), 0);
  const PacketAccount account = island.network.take_account();
  ASSERT_EQ(account.freed_ports.size(), 2U);
  const PortCounts& first = account.freed_ports.front();
  EXPECT_EQ(first.packets, 10U);
  EXPECT_EQ(first.peak_queue, 10U);
  EXPECT_EQ(first.busy_until, Time::us(10));
  EXPECT_EQ(account.freed_ports.back().packets, 0U);

  ScriptedIsland next(cluster.setup, log);
  next.network.inherit(account.freed_ports);
  next.open(Time::us(3), 1, script({0, 1}, "send", 1));
  next.run_through(Time::us(20));
  EXPECT_THAT(arrivals(1), ElementsAre(Time::us(10 + 4)));
  next.close(Time::us(20), 1);
  EXPECT_EQ(next.network.take_account().freed_ports.front().packets, 11U);
}

TEST_P(PacketNetworkTest, BreaksTiesByCommunicatorEvenIfTheyOpenOutOfOrder) {
  island.open(Time(), 8, script({0, 2}, "send", 1));
  island.open(Time(), 3, script({1, 3}, "send", 1));
  // Both reach the rack's uplink at 2 us, and have four links in all.
  EXPECT_THAT(arrivals(3), ElementsAre(Time::us(8)));
  EXPECT_THAT(arrivals(8), ElementsAre(Time::us(9)));
}

TEST_P(PacketNetworkTest, RefusesAChangeWithoutAPause) {
  island.open(Time(), 0, script({0, 1}, "send", 10));
  island.run_through(Time::us(5));
  EXPECT_THROW(island.network.close(Time::us(5), 0), RunError);
  // The last packet arrives at 13 us.
  EXPECT_THROW(island.network.pause(Time::us(14), island), RunError);
  EXPECT_THROW(island.network.pause(Time::us(1), island), RunError);
}

TEST_P(PacketNetworkTest, LogsWindowsAndCommandsOnTheWallClock) {
  cluster.clock.spans_left = 1000;
  island.open(Time(), 0, script({6, 7}, "send", 1));
  island.run_through(Time::never());
  const PacketAccount account = island.network.take_account();
  EXPECT_EQ(account.commands, 3U);  // A declaration and two starts.
  std::set<std::tuple<ActorKind, uint32_t, WallSpan::Activity>> kinds;
  for (const WallSpan& span : account.wall_spans) kinds.emplace(span.actor, span.index, span.activity);
  EXPECT_THAT(kinds,
              testing::UnorderedElementsAre(std::tuple(ActorKind::shard, 0, WallSpan::Activity::window),
                                            std::tuple(ActorKind::fabric, 0, WallSpan::Activity::message)));
}

}  // namespace
}  // namespace trainyard
