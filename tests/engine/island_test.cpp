#include <gtest/gtest.h>

#include <algorithm>
#include <stdexcept>

#include "core/errors.hpp"
#include "engine/rig.hpp"
#include "trainyard/main.hpp"
#include "trainyard/scheduler.hpp"

namespace trainyard {
namespace {

/// Six workers under one switch, two GPUs each, so that jobs which share a worker share its links.
class Islands : public testing::TestWithParam<NetworkModel> {
 protected:
  Islands() {
    rig_.settings.cluster.gpus_per_worker = 2;
    rig_.settings.network.model = GetParam();
  }

  /// A job that computes for `length` microseconds, and then sums one packet.
  void add(std::vector<WorkerId> workers, int64_t submit, int64_t length) {
    rig_.add({layer(1, length)}, std::move(workers), 1, Time::us(submit));
  }

  uint64_t peak_islands() { return rig_.run({.threads = 2, .force_parallel = true}).engine.peak_islands; }

  Rig rig_{1, 6};
};

TEST_P(Islands, AreOnePerJobWhereNoLinkIsShared) {
  for (const WorkerId first : {0, 2, 4}) add({first, first + 1}, 0, 100);
  EXPECT_EQ(peak_islands(), 3U);
}

TEST_P(Islands, MergeThroughAJobThatSharesLinksWithBoth) {
  add({0, 1}, 0, 1000);
  add({2, 3}, 0, 1000);
  add({1, 2}, 10, 2000);
  add({4, 5}, 20, 100);  // The third island if the first two had not merged.
  EXPECT_EQ(peak_islands(), 2U);
}

TEST_P(Islands, SplitWhenThatJobLeaves) {
  add({0, 1}, 0, 1000);
  add({1, 2}, 0, 100);
  add({2, 3}, 0, 1000);
  EXPECT_EQ(peak_islands(), 2U);
  rig_.scenario.jobs.erase(rig_.scenario.jobs.begin() + 1);
  add({1, 2}, 0, 2000);  // Now it outlasts the others.
  EXPECT_EQ(peak_islands(), 1U);
}

TEST_P(Islands, AreOneUnderASchedulerThatCouplesAllJobs) {
  rig_.settings.collective.scheduler = "deficit_round_robin";
  for (const WorkerId first : {0, 2, 4}) add({first, first + 1}, 0, 100);
  EXPECT_EQ(peak_islands(), 1U);
}

TEST_P(Islands, GiveSincroniaNoPositionsBeyondThem) {
  rig_.settings.collective.scheduler = "sincronia";
  rig_.settings.collective.chunk_elements = 1000;
  for (const WorkerId first : {0, 2, 4}) rig_.add({layer(50)}, {first, first + 1});
  rig_.run();
  ASSERT_EQ(rig_.witness.chunks.size(), 3U * 5);
  for (const ChunkRecord& chunk : rig_.witness.chunks) EXPECT_EQ(chunk.priority, 1U);
}

INSTANTIATE_TEST_SUITE_P(WithLinks, Islands, testing::Values(NetworkModel::packet, NetworkModel::flow));

TEST(NonBlockingFabrics, JoinNoJobsInTheFlowModelUnlessALinkCanFill) {
  const auto islands_with = [](const std::function<void(Rig&)>& change) {
    Rig rig(4, 2);
    rig.settings.cluster.topology = "leaf_spine";
    rig.settings.cluster.gpus_per_worker = 1;
    rig.settings.network.model = NetworkModel::flow;
    rig.settings.network.routing = Routing::spray;
    rig.settings.collective.algorithm = "ring";
    rig.add({layer(100)}, {0, 2});
    rig.add({layer(100)}, {1, 3});
    change(rig);
    return rig.run().engine.peak_islands;
  };
  EXPECT_EQ(islands_with([](Rig&) {}), 2U);
  EXPECT_EQ(islands_with([](Rig& rig) { rig.settings.network.model = NetworkModel::packet; }), 1U);
  EXPECT_EQ(islands_with([](Rig& rig) { rig.settings.cluster.oversubscription = 2; }), 1U);
  EXPECT_EQ(islands_with(
                [](Rig& rig) { rig.settings.cluster.link_bandwidth["spine1-rack0"] = Bandwidth::gbps(7); }),
            1U);
  EXPECT_EQ(islands_with([](Rig& rig) { rig.scenario.jobs[1].algorithm = "switchml"; }), 1U);
  EXPECT_EQ(islands_with([](Rig& rig) { rig.add({layer(100)}, {4, 6}).algorithm = "switchml"; }), 3U);
}

/// Starts whole layers, and counts how many of its kind there have been.
struct Counted final : Scheduler {
  explicit Counted(std::atomic<int>& made) { ++made; }

  void decide(SchedulerControls& controls) override {
    for (const ScheduledJob* job : controls.changed())
      if (const AvailableLayer* layer = job->lowest_unstarted())
        controls.start_chunk(*job, *layer, UINT64_MAX);
  }
};

TEST(OwnSchedulers, ServeTheWholeRunUnlessTheyKeepNoHistory) {
  std::atomic<int> made = 0;
  Extensions extensions;
  extensions.schedulers.push_back(
      {.name = "counted",
       .make = [&](const SchedulerSettings&) { return std::make_unique<Counted>(made); },
       .couples_all_jobs = false});
  const auto made_for = [&](uint32_t jobs) {
    Rig rig(1, 6);
    rig.scenario.extensions = &extensions;
    rig.settings.collective.scheduler = "counted";
    for (WorkerId job = 0; job < jobs; ++job) rig.add({layer(1)}, {2 * job, 2 * job + 1}, 1, Time::ms(job));
    made = 0;
    rig.run();
    return made.load();
  };
  EXPECT_EQ(made_for(3), made_for(1));
  extensions.schedulers[0].keeps_history = false;
  EXPECT_EQ(made_for(3), made_for(1) + 2);
}

// Each job's iteration takes 10 us and is reported as the next one ends, so the rows must take turns, though
// one thread may run the first job to its end before the second begins. A job's last two come together.
TEST(Records, ComeInOrderOfTimeHoweverManyThereAre) {
  constexpr uint64_t iterations = 60'000;
  Rig rig(1, 3);
  for (const WorkerId worker : {0, 1, 2}) rig.add({layer(0, 10)}, {worker}, iterations, Time::us(worker));
  for (const uint32_t threads : {1, 2}) {
    rig.run({.threads = threads});
    ASSERT_EQ(rig.witness.iterations.size(), 3 * iterations);
    for (uint64_t row = 0; row < 3 * (iterations - 2); ++row)
      ASSERT_EQ(rig.witness.iterations[row].start, Time::us(static_cast<int64_t>(row / 3 * 10 + row % 3)))
          << row;
  }
}

TEST(Records, EndTheRunWithAnObserversError) {
  struct Failing final : Observer {
    void job_finished(JobId /*job*/, const JobRecord& /*record*/) override {
      throw std::length_error("full");
    }
  } failing;
  Rig rig;
  rig.add({layer(1, 10)}, {0, 1});
  EXPECT_THROW(rig.run({.threads = 2, .observers = {&failing}}), std::length_error);
}

TEST(Records, ReachObserversBeforeAStalemateEndsTheRun) {
  Rig rig;
  rig.settings.cluster.gpus_per_worker = 1;
  rig.add({layer(1, 10)}, {0, 1}, Job::endless).background = true;
  rig.add({layer(1, 10)}, {0, 1}, 1, Time::us(50));
  EXPECT_THROW(rig.run(), RunError);
  EXPECT_EQ(rig.witness.spells.size(), 1U);
}

// Equal jobs on the same links end their iterations at one instant, so one's report holds the others just as
// they are about to go on.
TEST(Holds, ReachProcessesThatEndAnIterationAtTheSameInstant) {
  for (const uint32_t jobs : {2, 3, 5}) {
    Rig rig;
    rig.settings.network.model = NetworkModel::flow;
    rig.settings.training.fast_forward = true;
    for (uint32_t job = 0; job < jobs; ++job) rig.add({layer(1000, 9, 9, 1)}, {0, 1}, 20'000);
    const Outcome outcome = rig.run();
    const auto [least, most] = std::ranges::minmax(outcome.jobs, {}, &JobRecord::simulated_iterations);
    EXPECT_LT(most.simulated_iterations, 2000U);
    EXPECT_LE(most.simulated_iterations, least.simulated_iterations + 2);  // They sleep together.
  }
}

// With so much jitter, all that an island can promise at first is its launch.
TEST(Promises, AreRenewedSoThatLaterJobsNeedNotWaitForTheEnd) {
  Rig rig(1, 1);
  rig.settings.training.jitter = 0.5;
  rig.add({layer(0, 10)}, {0}, 20'000);
  rig.scenario.topology = make_topology(rig.settings);
  // Its 20,000 events are reported 4,096 at a time, and then its finish.
  EXPECT_EQ(simulate(test_runtime(), rig.scenario, {}).engine.messages.dispatcher, 20'000U / 4096 + 1);
}

// With this much jitter a job may take next to no time, so only its island can say when it ends.
TEST(Promises, HoldWhenJitterGoesFarBelowTheMean) {
  for (uint64_t seed = 0; seed < 50; ++seed) {
    Rig rig(1, 4);
    rig.settings.seed = seed;
    rig.settings.cluster.gpus_per_worker = 1;
    rig.settings.network.model = NetworkModel::flow;
    rig.settings.training.jitter = seed % 2 == 0 ? 1 : 0.1;
    rig.settings.cluster.compute_speed = {{0, 50.0}, {1, 50.0}};
    for (const WorkerId first : {0, 2, 0, 2}) rig.add({layer(1, 1000, 1000)}, {first, first + 1}, 6);
    const Outcome outcome = rig.run({.threads = 2});
    EXPECT_EQ(outcome.jobs[2].start, outcome.jobs[0].finish);
    EXPECT_EQ(outcome.jobs[3].start, outcome.jobs[1].finish);
  }
}

}  // namespace
}  // namespace trainyard
