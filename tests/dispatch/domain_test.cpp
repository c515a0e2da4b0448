#include <gmock/gmock.h>

#include <map>
#include <random>

#include "dispatch/placer.hpp"
#include "dispatch/replay.hpp"

namespace trainyard {
namespace {

using testing::ElementsAre;
using testing::Pair;

struct Cluster {
  Cluster(ClusterSettings shape, uint32_t scale_up_workers) : settings{.cluster = std::move(shape)} {
    settings.cluster.nics_per_worker = settings.cluster.gpus_per_worker;
    settings.cluster.scale_up_workers = scale_up_workers;
  }

  Allocation start(const Job& job) {
    Allocation allocation = Placer(settings).place(0, job, free).value_or(Allocation());
    free.take(allocation);
    return allocation;
  }

  /// Its GPUs, by the first worker of each domain.
  std::map<WorkerId, uint32_t> start_in_domains(uint32_t gpus, uint32_t block = 1) {
    std::map<WorkerId, uint32_t> shares;
    for (const Holding& holding : start(modelled_job(gpus, 1, 0, 1, block)))
      shares[settings.cluster.domain_of(holding.worker)] += holding.gpus;
    return shares;
  }

  Settings settings;
  FreeGpus free{settings.cluster};
};

TEST(EvenSplit, LeavesNoWorkerWithAStrayGpu) {
  EXPECT_EQ(Cluster(cluster_of(1, 4, 8), 1).start(modelled_job(17, 1)), (Allocation{{0, 6}, {1, 6}, {2, 5}}));
  EXPECT_EQ(Cluster(cluster_of(1, 4, 8), 1).start(modelled_job(10, 1, 0, 2)), (Allocation{{0, 6}, {1, 4}}));
  EXPECT_EQ(Cluster(cluster_of(1, 4, 8), 1).start(modelled_job(12, 1)), (Allocation{{0, 8}, {1, 4}}));
}

TEST(EvenSplit, TakesTheTightestWorkerThatHoldsAShare) {
  Cluster cluster(cluster_of(1, 4, 8), 1);
  cluster.free.take({{2, 7}, {3, 4}});
  EXPECT_EQ(cluster.start(modelled_job(9, 1)), (Allocation{{0, 5}, {3, 4}}));
}

TEST(EvenSplit, IsOnlyForJobsThatWouldLoseCards) {
  EXPECT_EQ(Cluster(cluster_of(1, 4, 8), 1).start(fixed_job(9, 1)), (Allocation{{0, 8}, {1, 1}}));
  Cluster one_card(cluster_of(1, 4, 8), 1);
  one_card.settings.cluster.nics_per_worker = 1;
  EXPECT_EQ(one_card.start(modelled_job(9, 1)), (Allocation{{0, 8}, {1, 1}}));
}

TEST(Domains, AJobTakesTheTightestThatHoldsIt) {
  Cluster cluster(cluster_of(1, 12, 4), 4);
  EXPECT_THAT(cluster.start_in_domains(8), ElementsAre(Pair(0, 8)));
  EXPECT_THAT(cluster.start_in_domains(12), ElementsAre(Pair(4, 12)));
  EXPECT_THAT(cluster.start_in_domains(2), ElementsAre(Pair(4, 2)));
  EXPECT_THAT(cluster.start_in_domains(16), ElementsAre(Pair(8, 16)));
}

TEST(Domains, LeftoversOfOneAreBetterThanWholeWorkersOfTwo) {
  Cluster cluster(cluster_of(3, 3, 4), 3);
  cluster.free.take({{0, 4}, {1, 4}, {3, 4}, {4, 4}, {6, 1}, {7, 1}, {8, 1}});
  EXPECT_THAT(cluster.start_in_domains(8), ElementsAre(Pair(6, 8)));
}

TEST(Domains, BlocksStayWhole) {
  // A domain of 72 holds four blocks of 16, or one of 64.
  EXPECT_THAT(Cluster(cluster_of(3, 18, 4), 18).start_in_domains(128, 64),
              ElementsAre(Pair(0, 64), Pair(18, 64)));
  EXPECT_THAT(Cluster(cluster_of(3, 18, 4), 18).start_in_domains(144, 16),
              ElementsAre(Pair(0, 48), Pair(18, 48), Pair(36, 48)));
  EXPECT_THAT(Cluster(cluster_of(3, 18, 4), 18).start_in_domains(144, 8),
              ElementsAre(Pair(0, 72), Pair(18, 72)));
}

TEST(Domains, BlocksAreCutBeforeAJobWouldWait) {
  EXPECT_THAT(Cluster(cluster_of(2, 18, 4), 18).start_in_domains(144, 16),
              ElementsAre(Pair(0, 72), Pair(18, 72)));
}

TEST(Domains, EndAtARackOrTakeWholeRacks) {
  EXPECT_THAT(Cluster(cluster_of(2, 3, 1), 2).start_in_domains(6),
              ElementsAre(Pair(0, 2), Pair(2, 1), Pair(3, 2), Pair(5, 1)));
  EXPECT_THAT(Cluster(cluster_of(3, 2, 1), 5).start_in_domains(6), ElementsAre(Pair(0, 4), Pair(4, 2)));
}

TEST(Domains, AJobIsPlacedWheneverEnoughGroupsAreFree) {
  std::mt19937 random(1);
  const auto up_to = [&](uint32_t most) { return static_cast<uint32_t>(1 + random() % most); };
  for (int trial = 0; trial < 3000; ++trial) {
    const uint32_t per_worker = up_to(8);
    const uint32_t racks = up_to(4);
    const ClusterSettings shape = cluster_of(racks, up_to(6), per_worker);
    Cluster cluster(shape, up_to(9));
    for (WorkerId worker = 0; worker < shape.workers(); ++worker)
      if (up_to(2) == 1) cluster.free.take({{worker, up_to(per_worker)}});
    const uint32_t group = up_to(per_worker);
    const uint32_t block = group * up_to(4);
    const uint32_t gpus = block * up_to(6);
    const bool fits = cluster.free.count_groups(group) * group >= gpus;
    // The placer itself throws if the GPUs are too few, too many or not free.
    ASSERT_EQ(cluster.start(modelled_job(gpus, 1, 0, group, block)).empty(), !fits) << trial;
  }
}

}  // namespace
}  // namespace trainyard
