#include <gmock/gmock.h>

#include <functional>
#include <map>

#include "core/causality.hpp"
#include "scripted_island.hpp"

namespace trainyard {
namespace {

using testing::ElementsAre;

/// Packets hold one element and take 1 us on a wire; with a latency of 1 us, a link takes 2 us.
Settings three_racks(uint32_t per_rack) {
  Settings settings;
  settings.cluster.racks = 3;
  settings.cluster.workers_per_rack = per_rack;
  settings.cluster.link.bandwidth = settings.cluster.uplink.bandwidth = Bandwidth::gbps(8);
  settings.cluster.link.latency = settings.cluster.uplink.latency = Time::us(1);
  settings.network = {.mtu = 1000, .slots = 16, .elements_per_packet = 1};
  return settings;
}

/// Hosts with one event.
struct Alarm final : HostSide {
  Time next_time() const override { return at; }
  bool handle_next() override {
    at = Time::never();
    ring();
    return true;
  }
  void expect(std::span<const Arrival> /*arrivals*/) override {}

  Time at = Time::us(100);
  std::function<void()> ring;
};

class WindowLoopOnThreads : public testing::TestWithParam<uint32_t> {
 protected:
  /// One packet from each rack is summed, which takes four links, or 8 us.
  Script sums(size_t count, Time gap) const {
    return {cluster.plan(0, {0, 1, 2}, "switchml"), std::vector<uint64_t>(count, 1), {gap, gap, gap}};
  }

  TestCluster cluster{three_racks(1), GetParam(), false, true};
  ArrivalLog log;
  ScriptedIsland island{cluster.setup, log};
};
INSTANTIATE_TEST_SUITE_P(Threads, WindowLoopOnThreads, testing::Values(1, 2, 3));

TEST_P(WindowLoopOnThreads, SkipsIdleTimeAndGivesEachSumOneOwner) {
  island.open(Time(), 0, sums(2, Time::s(1)));
  island.run_through(Time::never());
  EXPECT_THAT((log[{0, 2}]), ElementsAre(Time::s(1) + Time::us(8), Time::s(2) + Time::us(16)));
  const PacketAccount account = island.network.take_account();
  EXPECT_LT(account.windows, 20U);
  EXPECT_EQ(account.parallel_windows, GetParam() > 1 ? account.windows : 0);
  // A sum has three starts, three events on the way up and three on the way down, and one at the core in each
  // shard.
  EXPECT_EQ(account.events, 2 * (3 + 3 + GetParam() + 3));
  // Its owner is in the first rack. Each rack of another shard sends it a part, and each such shard gets the
  // result. Two shards have two racks and one.
  const std::map<uint32_t, uint64_t> crossings{{1, 0}, {2, 1 + 1}, {3, 2 + 2}};
  EXPECT_EQ(account.crossings, 2 * crossings.at(GetParam()));
}

TEST_P(WindowLoopOnThreads, CoversARoundTripInOneWindowOrTwo) {
  island.open(Time(), 0, {cluster.plan(0, {0, 1, 2}, "switchml"), {8000}, {Time(), Time(), Time()}});
  island.run_through(Time::never());
  EXPECT_THAT((log[{0, 0}]), ElementsAre(Time::us(7999 + 8)));
  // A round trip takes 8 us. With several shards it crosses twice, to the sum's owner and back.
  const double round_trips = 1000;
  EXPECT_NEAR(static_cast<double>(island.network.take_account().windows),
              round_trips * (GetParam() == 1 ? 1 : 2), 20);
}

TEST_P(WindowLoopOnThreads, RunsFeedbackThroughTheHostsWithoutDelay) {
  island.open(Time(), 0, sums(200, Time()));
  island.run_through(Time::never());
  ASSERT_EQ((log[{0, 0}].size()), 200U);
  EXPECT_EQ((log[{0, 0}].back()), Time::us(1600));
}

TEST_P(WindowLoopOnThreads, RefusesACommandInThePast) {
  island.network.open(0, sums(1, Time()).plan);
  Alarm hosts;
  hosts.ring = [&] {
    island.network.declare(0, 1);
    island.network.start(Time::us(100), 0, 0);
    island.network.start(Time::us(99), 0, GetParam() - 1);
  };
  EXPECT_THROW(island.network.run(hosts, Time::never()), CausalityError);
}

TEST_P(WindowLoopOnThreads, PassesOnTheHostsError) {
  island.network.open(0, sums(1, Time()).plan);
  Alarm hosts;
  hosts.ring = [] { throw std::domain_error("broken"); };
  EXPECT_THROW(island.network.run(hosts, Time::never()), std::domain_error);
}

TEST_P(WindowLoopOnThreads, RunsTheHostsUpToAndIncludingTheEnd) {
  island.network.open(0, sums(1, Time()).plan);
  Alarm hosts;
  hosts.ring = [] {};
  island.network.run(hosts, Time::us(100) - Time::ps(1));
  EXPECT_EQ(hosts.at, Time::us(100));
  island.network.run(hosts, Time::us(100));
  EXPECT_EQ(hosts.at, Time::never());
}

/// The parallel windows and the tasks of a run in which each of three racks has so many `pairs` of workers.
std::pair<uint64_t, size_t> helping(uint32_t pairs, uint32_t idle_threads) {
  TestCluster cluster(three_racks(2 * pairs), 3);
  cluster.setup.keeps_shards = false;
  cluster.budget.size = idle_threads;
  ArrivalLog log;
  ScriptedIsland island(cluster.setup, log);
  // A window lasts 4 us, in which a pair has four events in its switch and four at each card.
  for (uint32_t id = 0; id < 3 * pairs; ++id)
    island.open(Time(), id, {cluster.plan(id, {2 * id, 2 * id + 1}, "switchml"), {20'000}, {Time(), Time()}});
  island.run_through(Time::never());
  EXPECT_THAT((log[{0, 0}]), ElementsAre(Time::us(19'999 + 4)));
  return {island.network.take_account().parallel_windows, cluster.budget.finish()};
}

TEST(WindowLoop, AsksForHelpOnlyWithThickWindowsAndIdleThreads) {
  EXPECT_EQ(helping(1, 1), std::pair(uint64_t{0}, size_t{0}));
  EXPECT_EQ(helping(30, 0), std::pair(uint64_t{0}, size_t{0}));
  EXPECT_GT(helping(30, 1).second, 0U);
}

TEST(WindowLoop, MovesTheCutToWhereTheTrafficIs) {
  Settings settings = three_racks(2);
  settings.cluster.racks = 4;
  TestCluster cluster(settings, 2);
  ArrivalLog log;
  ScriptedIsland island(cluster.setup, log);
  // All four racks are in use, so the first cut is in the middle. But only the first two are busy.
  for (uint32_t rack = 0; rack < 4; ++rack)
    island.open(Time(), rack,
                {cluster.plan(rack, {2 * rack, 2 * rack + 1}, "switchml"),
                 {rack < 2 ? 50'000U : 1U},
                 {Time(), Time()}});
  island.run_through(Time::never());
  EXPECT_THAT((log[{1, 0}]), ElementsAre(Time::us(49'999 + 4)));
  const PacketAccount account = island.network.take_account();
  EXPECT_NEAR(static_cast<double>(account.events) / static_cast<double>(account.critical_events), 2, 0.05);
}

}  // namespace
}  // namespace trainyard
