#include <gmock/gmock.h>

#include <array>
#include <functional>

#include "core/causality.hpp"
#include "scripted_island.hpp"
#include "shards/thread_team.hpp"

namespace trainyard {
namespace {

using testing::ElementsAre;

/// Packets hold one element and take 1 us on a wire; with a latency of 1 us, windows last 2 us.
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
  bool run_before(Time end) override {
    if (at < end) {
      at = Time::never();
      ring();
    }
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

TEST_P(WindowLoopOnThreads, SkipsIdleTimeAndCountsTheCriticalPath) {
  island.open(Time(), 0, sums(2, Time::s(1)));
  island.run_through(Time::never());
  EXPECT_THAT((log[{0, 2}]), ElementsAre(Time::s(1) + Time::us(8), Time::s(2) + Time::us(16)));
  const PacketAccount account = island.network.take_account();
  // Each sum has a window for its start, one for each of three switches, and one for its arrival.
  EXPECT_EQ(account.windows, 2U * 5);
  EXPECT_EQ(account.parallel_windows, GetParam() > 1 ? account.windows : 0);
  // It passes three racks' switches on its way up and down, and the core in every shard.
  EXPECT_EQ(account.events, 2 * (3 + GetParam() + 3));
  const uint64_t most_racks = (3 + GetParam() - 1) / GetParam();
  EXPECT_EQ(account.critical_events, 2 * (most_racks + 1 + most_racks));
}

TEST_P(WindowLoopOnThreads, RunsFeedbackAtExactlyOneLookahead) {
  island.open(Time(), 0, sums(200, Time()));
  island.network.run(island, Time::never());
  EXPECT_LT((log[{0, 0}].size()), 200U);
  island.run_through(Time::never());
  ASSERT_EQ((log[{0, 0}].size()), 200U);
  EXPECT_EQ((log[{0, 0}].back()), Time::us(1600));
}

TEST_P(WindowLoopOnThreads, PassesOnAShardsError) {
  island.network.open(0, sums(1, Time()).plan);
  Alarm hosts;
  hosts.ring = [&] {
    island.network.declare(0, 1);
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

TEST_P(WindowLoopOnThreads, LetsTheHostsIntoAWindowThatItCannotComplete) {
  island.network.open(0, sums(1, Time()).plan);
  Alarm hosts;
  hosts.ring = [] {};
  island.network.run(hosts, Time::us(100) - Time::ps(1));
  EXPECT_EQ(hosts.at, Time::us(100));
  island.network.run(hosts, Time::us(100));
  EXPECT_EQ(hosts.at, Time::never());
}

TEST(WindowLoop, BorrowsThreadsOnlyForThickWindowsAndGivesThemBack) {
  constexpr uint32_t per_rack = 20;
  for (const auto& [pairs, idle] :
       {std::pair(1U, 1U), std::pair(per_rack / 2, 0U), std::pair(per_rack / 2, 1U)}) {
    TestCluster cluster(three_racks(per_rack), 3);
    cluster.budget.idle = idle;
    ArrivalLog log;
    ScriptedIsland island(cluster.setup, log);
    // In a window, a pair has two events in its switch and two at each worker.
    for (uint32_t id = 0; id < 3 * pairs; ++id) {
      const WorkerId first = id % 3 * per_rack + id / 3 * 2;
      island.open(Time(), id, {cluster.plan(id, {first, first + 1}, "switchml"), {1500}, {Time(), Time()}});
    }
    island.run_through(Time::never());
    EXPECT_THAT((log[{0, 0}]), ElementsAre(Time::us(1499 + 4)));
    EXPECT_EQ(island.network.take_account().parallel_windows > 0, pairs > 1 && idle > 0);
    EXPECT_EQ(cluster.budget.idle, idle);
  }
}

TEST(ThreadTeam, CallsOnlyTheMembersAskedFor) {
  ThreadTeam team;
  std::array<int, 4> calls{};
  for (const uint32_t size : {2, 4, 1, 3}) team.run(size, [&](uint32_t member) { ++calls[member]; });
  EXPECT_THAT(calls, ElementsAre(4, 3, 2, 1));
}

}  // namespace
}  // namespace trainyard
