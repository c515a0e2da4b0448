#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "collectives/routed_plan.hpp"
#include "core/errors.hpp"

namespace trainyard {
namespace {

using testing::DoubleEq;
using testing::Each;
using testing::ElementsAre;

CommunicatorSpec among(const std::vector<WorkerId>& workers, Operation operation = Operation::all_reduce) {
  CommunicatorSpec spec{operation};
  for (const WorkerId worker : workers)
    spec.members.push_back({static_cast<RankId>(spec.members.size()), worker});
  return spec;
}

CommunicatorSpec first_workers(uint32_t count, Operation operation = Operation::all_reduce) {
  std::vector<WorkerId> workers(count);
  std::iota(workers.begin(), workers.end(), 0);
  return among(workers, operation);
}

/// Whose contributions each member holds at the end. A transfer carries what its sender held when the round
/// began, and what its feeders bring.
std::vector<std::set<MemberId>> execute(const Plan& plan, uint32_t count) {
  std::vector<std::set<MemberId>> held(count);
  for (MemberId member = 0; member < count; ++member) held[member] = {member};
  for (const Stage& stage : plan.stages)
    for (uint32_t round = 0; round < stage[0].rounds || round < count; ++round) {
      std::vector<std::set<MemberId>> carried;
      for (const Transfer& transfer : stage) {
        std::set<MemberId> load = round < transfer.rounds ? held[transfer.from] : std::set<MemberId>();
        for (const uint32_t feeder : transfer.fed_by) {
          EXPECT_EQ(stage[feeder].to, transfer.from);
          load.insert(carried.at(feeder).begin(), carried.at(feeder).end());
        }
        carried.push_back(load);
      }
      for (size_t index = 0; index < stage.size(); ++index) held[stage[index].to].merge(carried[index]);
    }
  return held;
}

/// What each member sends, in requests.
std::vector<double> sent(const Plan& plan, uint32_t count) {
  std::vector<double> totals(count);
  for (const Stage& stage : plan.stages)
    for (const Transfer& transfer : stage)
      totals[transfer.from] += static_cast<double>(transfer.rounds * transfer.share.numerator) /
                               static_cast<double>(transfer.share.denominator);
  return totals;
}

TEST(Plan, EveryAllReduceMixesAllContributionsWithTheLeastTraffic) {
  // Each element must travel n - 1 times to be summed, and n - 1 times more to be known to all.
  for (const AlgorithmEntry& algorithm : algorithms())
    for (uint32_t count = 2; count <= 24; ++count) {
      SCOPED_TRACE(algorithm.name + " on " + std::to_string(count));
      const Plan plan = make_plan(first_workers(count), algorithm.name, {.workers_per_rack = 5});
      if (plan.in_network) continue;
      EXPECT_THAT(execute(plan, count), Each(testing::SizeIs(count)));
      const std::vector<double> totals = sent(plan, count);
      EXPECT_NEAR(std::accumulate(totals.begin(), totals.end(), 0.0), 2 * (count - 1), 1e-9);
    }
}

TEST(Plan, OtherOperationsSendAllButTheMembersOwnShare) {
  for (const Operation operation :
       {Operation::reduce_scatter, Operation::all_gather, Operation::all_to_all}) {
    const Plan plan = make_plan(first_workers(8, operation), "switchml", {});
    EXPECT_THAT(execute(plan, 8), Each(testing::SizeIs(8)));
    EXPECT_THAT(sent(plan, 8), Each(DoubleEq(7.0 / 8)));
  }
  EXPECT_THAT(sent(make_plan(among({5, 2}, Operation::send), "ring", {}), 2), ElementsAre(1, 0));
  EXPECT_TRUE(make_plan(among({5, 5}, Operation::send), "ring", {}).stages.empty());
}

TEST(Plan, ARingThroughSixteenGpusSendsFifteenSixteenthsEachLap) {
  CommunicatorSpec spec = first_workers(2);
  spec.ring_gpus = 16;
  EXPECT_THAT(sent(make_plan(spec, "ring", {}), 2), Each(DoubleEq(2 * 15.0 / 16)));
}

TEST(Plan, NothingInsideAnNvlinkDomainUsesTheNetwork) {
  const ClusterSettings cluster{.workers_per_rack = 4, .scale_up_workers = 2};
  EXPECT_THAT(sent(make_plan(first_workers(4, Operation::all_to_all), "ring", cluster), 4),
              Each(DoubleEq(0.5)));
  EXPECT_TRUE(make_plan(among({3, 2}, Operation::send), "ring", cluster).stages.empty());
  EXPECT_TRUE(make_plan(first_workers(2, Operation::barrier), "ring", cluster).stages.empty());
}

TEST(Plan, EachTurnOfAnAllToAllBetweenDomainsReachesEveryMemberOnce) {
  const ClusterSettings cluster{.workers_per_rack = 12, .scale_up_workers = 4};
  const Stage stage = make_plan(first_workers(12, Operation::all_to_all), "ring", cluster).stages.at(0);
  ASSERT_EQ(stage.size(), 12 * 8);
  for (size_t turn = 0; turn < 8; ++turn) {
    std::vector<int> arrivals(12);
    for (size_t sender = 0; sender < 12; ++sender) ++arrivals[stage[12 * turn + sender].to];
    EXPECT_THAT(arrivals, Each(1));
  }
}

TEST(Plan, TheTwoTreesComplementEachOther) {
  // An inner node sends three halves in one tree, and as a leaf one half in the other.
  for (uint32_t count = 2; count <= 70; ++count)
    EXPECT_THAT(sent(make_plan(first_workers(count), "tree", {}), count), Each(testing::Le(2))) << count;
}

TEST(Plan, HierarchicalPairsOverlappingParts) {
  // Halves meet thirds in pieces of 2, 1, 1 and 2 sixths; a ring of two racks moves half a piece at a time.
  const Plan plan = make_plan(among({0, 1, 4, 5, 6}), "hierarchical", {.workers_per_rack = 4});
  std::vector<std::tuple<MemberId, MemberId, uint64_t>> twelfths;
  for (const Transfer& transfer : plan.stages.at(1))
    if (transfer.from < 2)
      twelfths.emplace_back(transfer.from, transfer.to,
                            12 * transfer.share.numerator / transfer.share.denominator);
  using testing::FieldsAre;
  EXPECT_THAT(twelfths,
              ElementsAre(FieldsAre(0, 2, 2), FieldsAre(0, 3, 1), FieldsAre(1, 3, 1), FieldsAre(1, 4, 2)));
}

TEST(Plan, RefusesMoreTransfersThanMemoryHolds) {
  EXPECT_THROW(make_plan(first_workers(10'000), "parameter_server", {}), InputError);
}

TEST(RoutedPlan, CountsWholePackets) {
  RoutedPlan plan{.packet_elements = 100};
  Channel third;
  third.share = {1, 3};
  EXPECT_EQ(plan.packets(third, 1), 1);
  EXPECT_EQ(plan.packets(third, 600), 2);
  EXPECT_EQ(plan.packets(third, 601), 3);
  third.share = {1'000'000, 3'000'000};
  EXPECT_EQ(plan.packets(third, 3'000'000'000'000'000'000), 10'000'000'000'000'000);
  plan.efficiency = 0.7;
  EXPECT_EQ(plan.packets(third, 6300), 30);
  plan.trees.resize(2);
  EXPECT_EQ(plan.tree_packets(401), 3);
}

TEST(RoutedPlan, StripesStayOnTheRailsThatMembersShare) {
  const Settings settings{
      .cluster = {.topology = "rail", .racks = 1, .workers_per_rack = 3, .nics_per_worker = 8}};
  const auto topology = make_topology(settings);
  const CommunicatorSpec spec{.members = {{0, 0, 0, 8}, {1, 1, 3, 2}, {2, 2, 2, 4}}};
  for (const char* algorithm : {"switchml", "ring", "tree"}) {
    const RoutedPlan plan = route_plan(spec, algorithm, 0, 0, settings, *topology);
    std::vector<std::string> switches;
    for (const NodeId node : plan.switches(*topology)) switches.push_back(topology->node_name(node));
    EXPECT_THAT(switches, ElementsAre("rack0rail3", "rack0rail4"));
    EXPECT_EQ(plan.links().size(), 3 * 2 * 2);
    for (const Channel& channel : plan.channels)
      for (const uint32_t feeder : channel.fed_by)  // the same card: the two directions of one cable
        EXPECT_EQ(topology->links()[plan.channels[feeder].route.hops.back().link].to,
                  topology->links()[channel.route.hops.front().link].from);
  }
}

TEST(RoutedPlan, UnderNcclAWorkerWithOneCardLeavesTheOthersTheirs) {
  const Settings settings{
      .cluster = {.topology = "rail", .racks = 1, .workers_per_rack = 3, .nics_per_worker = 8},
      .collective = {.library = Library::nccl}};
  const CommunicatorSpec spec{.members = {{0, 0, 0, 8}, {1, 1, 0, 8}, {2, 2, 0, 1}}};
  EXPECT_EQ(route_plan(spec, "ring", 0, 0, settings, *make_topology(settings)).channels.size(), 8 + 1 + 1);
}

TEST(RoutedPlan, PathsDependOnTheSeedAndTheJob) {
  Settings settings{.cluster = {.topology = "leaf_spine", .racks = 4, .workers_per_rack = 16}};
  const auto topology = make_topology(settings);
  const auto links = [&](JobId job) {
    return route_plan(among({0, 16, 32, 48}), "ring", job, 0, settings, *topology).links();
  };
  const auto first = links(0);
  EXPECT_EQ(links(0), first);
  EXPECT_NE(links(1), first);
  settings.seed = 2;
  EXPECT_NE(links(0), first);
}

}  // namespace
}  // namespace trainyard
