#include <gmock/gmock.h>

#include <cmath>

#include "actors/lone_job.hpp"
#include "core/errors.hpp"
#include "engine/rig.hpp"
#include "lifecycle/pace.hpp"

namespace trainyard {
namespace {

TEST(Training, RecordsEveryFigureOfAnIteration) {
  Rig rig;
  rig.add({layer(2, 10, 5, 4), layer(17, 10, 5, 30)}, {0, 1}, 2);
  const JobRecord job = rig.run().jobs[0];
  // Forward 0-20, backward 20-30. Layer 1 is sent 25-45 and updated 45-75; layer 0 is sent 45-50, updated
  // 50-54.
  const IterationFigures first = rig.witness.iterations[0].figures;
  EXPECT_EQ(first.full, Time::us(75));
  EXPECT_EQ(first.contiguous, Time::us(54));
  EXPECT_EQ(first.compute, Time::us(30));
  EXPECT_EQ(first.idle, Time::us(24));
  EXPECT_EQ(first.idle_without_updates, Time::us(15));
  EXPECT_EQ(first.communication_span, Time::us(25));
  EXPECT_EQ(first.communication, Time::us(25));
  EXPECT_EQ(first.scheduling_delay, Time::us(15));
  // Then forward 54-64 and 75-85, backward to 95, layer 1 sent 90-110 and updated until 140.
  const IterationRecord& second = rig.witness.iterations[2];
  EXPECT_EQ(second.start, Time::us(54));
  EXPECT_EQ(second.figures.idle, Time::us(11 + 45));
  EXPECT_EQ(second.figures.idle_without_updates, Time::us(15));
  EXPECT_EQ(job.finish, Time::us(140));
  EXPECT_EQ(job.figures.idle, Time::us(140 - 60));
}

TEST(Training, TheIdealNetworkGivesTheIdealTime) {
  Rig rig;
  rig.settings.network.model = NetworkModel::ideal;
  const Job& job = rig.add({layer(2, 10, 5, 4), layer(17, 10, 5, 30)}, {0, 1}, 3);
  // After a backward ends, layer 1's update goes on for 25 us; then come its forward and a backward.
  EXPECT_EQ(job.recipe->ideal_time(3), Time::us(30 + 2 * (25 + 10 + 10) + 25));
  EXPECT_EQ(rig.run().jobs[0].finish, Time::us(145));
}

TEST(Training, JitterHasTheGivenDeviation) {
  Rig rig;
  rig.settings.training.jitter = 0.1;
  rig.add({layer(0, 100)}, {0}, 4000);
  rig.run();
  double sum = 0;
  double squares = 0;
  for (const IterationRecord& record : rig.witness.iterations) {
    const double deviation = record.figures.compute.in_ps() / 1e6 - 100;
    sum += deviation;
    squares += deviation * deviation;
  }
  // Four standard errors of each.
  EXPECT_NEAR(sum / 4000, 0, 0.64);
  EXPECT_NEAR(std::sqrt(squares / 4000), 10, 0.45);
}

TEST(Training, GpusInOneWorkerUseItsOwnLinks) {
  Rig rig;
  rig.settings.cluster.intra_worker = {Bandwidth::gbps(8), Time::us(2)};
  rig.add({layer(100)}, {0, 0, 0, 0});
  rig.add({layer(100)}, {0, 0, 1, 1});
  const Outcome outcome = rig.run();
  // 40,000 bytes: six steps of a quarter; or a step of half before the network's 103 us, and one after.
  EXPECT_EQ(outcome.jobs[0].finish, Time::us(6) * (2 + 10));
  EXPECT_EQ(outcome.jobs[1].finish, Time::us(22 + 103 + 22));
}

/// Two workers of one GPU, on which short jobs preempt long ones.
struct PreemptingRig : Rig {
  PreemptingRig() {
    settings.cluster.gpus_per_worker = 1;
    settings.dispatch.policy = "srtf";
    settings.dispatch.restart_overhead = Time::us(7);
  }

  void add_fixed(int64_t duration, int64_t submit) {
    scenario.jobs.push_back({.gpus = 2, .duration = Time::us(duration), .submit = Time::us(submit)});
  }
};

TEST(Preemption, KeepsFinishedIterationsAndPaysTheOverhead) {
  PreemptingRig rig;
  rig.add({layer(10, 87)}, {0, 1}, 5);  // 100 us an iteration.
  rig.add_fixed(20, 295);
  const Outcome outcome = rig.run();
  EXPECT_EQ(outcome.jobs[1].finish, Time::us(315));
  EXPECT_EQ(outcome.jobs[0].finish, Time::us(315 + 7 + 300));
  EXPECT_EQ(outcome.jobs[0].held, Time::us(622 - 20));
  EXPECT_EQ(rig.witness.iterations.size(), 2U * 5);
  // The lost iteration's packets were queued at 287, and drained.
  EXPECT_EQ(rig.link(outcome, "worker0-rack0").packets, 60U);
}

TEST(Preemption, KeepsAFixedJobsElapsedTime) {
  PreemptingRig rig;
  rig.add_fixed(100, 0);
  rig.add_fixed(20, 30);
  rig.add_fixed(10, 53);  // During the overhead, which is then paid again.
  EXPECT_EQ(rig.run().jobs[0].finish, Time::us(63 + 7 + 70));
}

TEST(Background, RunsUntilTheOthersEnd) {
  Rig rig;
  rig.add({layer(0, 30)}, {0}, Job::endless).background = true;
  rig.add({layer(0, 100)}, {1});
  const JobRecord job = rig.run().jobs[0];
  EXPECT_EQ(job.finish, Time::us(100));
  EXPECT_EQ(job.iterations, 3U);
}

TEST(Background, ThatBlocksTheOthersForEverIsAnError) {
  Rig rig;
  rig.settings.cluster.gpus_per_worker = 1;
  rig.add({layer(1, 30)}, {0, 1}, Job::endless).background = true;
  rig.add({layer(0, 100)}, {1}, 1, Time::ms(1)).name = "starved";
  EXPECT_THAT([&] { rig.run(); },
              testing::ThrowsMessage<RunError>(testing::HasSubstr("job 1 (starved) waits for 1 GPUs")));
}

TEST(Solo, RepeatsAnUndisturbedJobWithItsOwnDraws) {
  Rig rig(2, 2);
  rig.settings.training.jitter = 0.2;
  rig.settings.collective.compress_probability = 0.5;
  rig.add({layer(10, 50)}, {0, 1}, 3);
  rig.add({layer(10, 50)}, {1, 2}, 3, Time::ms(1));
  const JobRecord job = rig.run().jobs[1];
  EXPECT_EQ(simulate_solo(test_runtime(), rig.scenario, 1, job, nullptr), job.finish - job.start);
}

TEST(Stop, InterruptsEveryNetworkModel) {
  for (const NetworkModel model : {NetworkModel::packet, NetworkModel::flow}) {
    Rig rig(2, 1);
    rig.settings.network.model = model;
    rig.add({layer(10, 1)}, {0, 1}, 1'000'000'000);
    const std::atomic<bool> stop = true;
    EXPECT_THROW(rig.run({.threads = 2, .force_parallel = true, .stop = &stop}), Interrupted);
  }
}

TEST(FastForward, IsExactForASteadyJobOnEveryNetworkModel) {
  for (const NetworkModel model : {NetworkModel::packet, NetworkModel::flow, NetworkModel::ideal}) {
    Rig rig;
    rig.settings.network.model = model;
    rig.add({layer(2, 10, 5, 4), layer(17, 10, 5, 30)}, {0, 1}, 1000);
    const Outcome plain = rig.run();
    rig.settings.training.fast_forward = true;
    const Outcome fast = rig.run();
    EXPECT_LT(fast.jobs[0].simulated_iterations, 20U);
    EXPECT_EQ(fast.jobs[0].iterations, 1000U);
    EXPECT_EQ(fast.jobs[0].finish, plain.jobs[0].finish);
    EXPECT_EQ(fast.jobs[0].bytes_sent, plain.jobs[0].bytes_sent);
    EXPECT_EQ(fast.jobs[0].figures.idle_without_updates, plain.jobs[0].figures.idle_without_updates);
    EXPECT_EQ(fast.jobs[0].figures.communication, plain.jobs[0].figures.communication);
    EXPECT_EQ(rig.link(fast, "rack0-worker0").packets, rig.link(plain, "rack0-worker0").packets);
  }
}

TEST(FastForward, CreditsOnlyThePastToAPreemptedJob) {
  PreemptingRig rig;
  rig.settings.training.fast_forward = true;
  rig.add({layer(10, 87)}, {0, 1}, 1000);
  rig.add_fixed(20, 50'050);
  EXPECT_EQ(rig.run().jobs[0].finish, Time::us(50'070 + 7 + 500 * 100));
}

TEST(FastForward, WakesForANeighbour) {
  Rig rig;
  rig.settings.training.fast_forward = true;
  rig.add({layer(100)}, {0, 1}, 1000);
  rig.add({layer(100)}, {0, 1}, 200, Time::ms(20));
  const Outcome outcome = rig.run();
  // Together they fill the link, 200 us for an iteration of each; alone one takes 103.
  EXPECT_NEAR(outcome.jobs[1].finish.seconds(), 20e-3 + 200 * 200e-6, 0.5e-3);
  EXPECT_NEAR(outcome.jobs[0].finish.seconds(), 200 * 200e-6 + 800 * 103e-6, 0.5e-3);
  EXPECT_LT(outcome.jobs[0].simulated_iterations, 200U);
}

/// Job 0's record with fast-forward, and without.
std::pair<JobRecord, JobRecord> fast_and_whole(Rig& rig) {
  const JobRecord whole = rig.run().jobs[0];
  rig.settings.training.fast_forward = true;
  return {rig.run().jobs[0], whole};
}

TEST(FastForward, DoesNotOverlookRareLosses) {
  Rig rig;
  rig.settings.network.loss_probability = 1e-3;
  rig.settings.network.retransmission_timeout = Time::ms(1);
  rig.add({layer(10, 87)}, {0, 1}, 1000);
  const auto [fast, whole] = fast_and_whole(rig);
  EXPECT_GT(whole.finish, Time::ms(120));  // 100 ms, and about 40 timeouts.
  EXPECT_NEAR(fast.finish.seconds() / whole.finish.seconds(), 1, 0.01);
}

TEST(FastForward, CreditsTheExpectedMixOfCompressedChunks) {
  Rig rig;
  rig.settings.network.model = NetworkModel::flow;
  rig.settings.collective.compress_probability = 0.5;
  rig.add({layer(100, 100'000)}, {0, 1}, 10'000);
  const JobRecord fast = fast_and_whole(rig).first;
  EXPECT_LT(fast.simulated_iterations, 100U);
  EXPECT_NEAR(static_cast<double>(fast.bytes_sent), 2 * 10'000 * 62.5 * 1000, 2e6);  // 100 or 25 packets.
}

TEST(FastForward, KnowsThatASchedulerCouplesJobsOnTheIdealNetwork) {
  Rig rig;
  rig.settings.network.model = NetworkModel::ideal;
  rig.settings.collective.scheduler = "fifo_exclusive";
  rig.settings.collective.control_latency = Time::ms(1);
  rig.add({layer(1, 1000)}, {0, 1}, 1000);
  rig.add({layer(1, 1000)}, {0, 1}, 100);
  const auto [fast, whole] = fast_and_whole(rig);
  EXPECT_NEAR(fast.finish.seconds() / whole.finish.seconds(), 1, 0.01);
}

TEST(FastForward, KeepsCloseButDistinctPeriodsApart) {
  Rig rig;
  rig.add({layer(1, 1'009'000)}, {0, 1}, 1000);
  rig.add({layer(1, 1'000'000)}, {0, 1}, 1000);
  EXPECT_EQ(fast_and_whole(rig).first.finish, Time::us(1'009'004) * 1000);
}

void expect_close(Time ours, Time truth) {
  EXPECT_NEAR(ours.seconds() / truth.seconds(), 1, 0.01);
}

TEST(FastForward, SkipsBesideAJobThatHardlyMoves) {
  // One iteration of the last job takes 30 ms or 3 s, and all of either other job's take 0.1 or 0.2 s.
  for (const uint64_t packets : {30'000, 3'000'000}) {
    Rig rig;
    rig.settings.network.model = NetworkModel::flow;
    rig.add({layer(10, 87)}, {0, 1}, 1000);
    rig.add({layer(10, 230)}, {0, 1}, 1000);
    rig.add({layer(packets, 10)}, {0, 1}, 1000);
    const Outcome whole = rig.run();
    rig.settings.training.fast_forward = true;
    const Outcome fast = rig.run();
    for (JobId job = 0; job < 3; ++job) {
      EXPECT_LT(fast.jobs[job].simulated_iterations, 500U);
      EXPECT_EQ(fast.jobs[job].iterations, 1000U);
      EXPECT_EQ(fast.jobs[job].bytes_sent, whole.jobs[job].bytes_sent);
      expect_close(fast.jobs[job].finish, whole.jobs[job].finish);
      expect_close(fast.jobs[job].figures.communication, whole.jobs[job].figures.communication);
    }
  }
}

TEST(FastForward, DoesNotTakeLongComputingForStarvation) {
  Rig rig;
  rig.settings.network.model = NetworkModel::flow;
  rig.add({layer(100, 10)}, {0, 1}, 1000);
  rig.add({layer(100'000, 60'000)}, {0, 1},
          1000);  // It leaves the link alone for job 0's first 500 iterations.
  const auto [fast, whole] = fast_and_whole(rig);
  EXPECT_GT(whole.finish, Time::ms(130));  // 113 ms alone.
  expect_close(fast.finish, whole.finish);
}

TEST(FastForward, SkipsHalfHoweverUnsteadyTheJobs) {
  Rig rig;
  rig.settings.network.model = NetworkModel::flow;
  rig.settings.training = {.jitter = 0.15, .fast_forward = true};
  rig.add({layer(10, 87)}, {0, 1}, 1000);
  rig.add({layer(10, 87)}, {0, 1}, 1000);
  EXPECT_LT(rig.run().jobs[0].simulated_iterations, 500U);
}

TEST(Pace, CountsTheIterationsSinceItsPeriodLastChanged) {
  Pace pace(Time(), true, {});
  Pace other(Time(), true, {});
  uint64_t iteration = 0;
  for (const int64_t end : {3, 13, 23, 35, 47, 59})
    pace.add({.iteration = iteration++, .end = Time::ms(end)});
  for (const int64_t end : {1, 13}) other.add({.end = Time::ms(end)});
  EXPECT_EQ(pace.steady_iterations(), 3U);
  EXPECT_TRUE(pace.is_level_with(other));
  // Five iterations took 56 ms.
  EXPECT_EQ(pace.expected_end(10), Time::ms(59 + 56));
}

TEST(Solo, KeepsTheRingOfAJobThatLackedSwitchSlots) {
  Rig rig(1, 4);
  rig.settings.network.switch_slots = 512;
  rig.add({layer(10)}, {0, 1});
  rig.add({layer(10)}, {2, 3});
  const JobRecord job = rig.run().jobs[1];
  // Two rounds of five packets, each with one more wire time and two latencies.
  EXPECT_EQ(simulate_solo(test_runtime(), rig.scenario, 1, job, nullptr), Time::us(16));
}

TEST(Solo, KeepsTheCompressionThatALowPriorityBrought) {
  Rig rig;
  rig.settings.collective.scheduler = "sincronia";
  rig.settings.collective.compress_low_priority = true;
  rig.settings.collective.compress_elements_per_ns = 4;
  rig.add({layer(10)}, {0, 1});
  rig.add({layer(40)}, {0, 1});
  const JobRecord job = rig.run().jobs[1];
  // The larger job goes last. It takes 1 us to compress its 4,000 elements to 10 packets, which take 13 us.
  EXPECT_EQ(simulate_solo(test_runtime(), rig.scenario, 1, job, nullptr), Time::us(14));
}

TEST(Solo, ShowsNoSlowdownForABackgroundJobThatIsCutOff) {
  Rig rig;
  rig.add({layer(0, 70)}, {0}, Job::endless).background = true;
  rig.add({layer(0, 100)}, {1});
  const JobRecord job = rig.run().jobs[0];
  EXPECT_EQ(simulate_solo(test_runtime(), rig.scenario, 0, job, nullptr), Time::us(100));
}

TEST(Solo, CountsTheTimeThatABackgroundJobWasPreemptedAsSlowdown) {
  PreemptingRig rig;
  rig.add({layer(0, 70)}, {0}, Job::endless).background = true;
  rig.add_fixed(900, 100);
  const JobRecord job = rig.run().jobs[0];
  EXPECT_EQ(job.finish, Time::us(1000));
  EXPECT_EQ(simulate_solo(test_runtime(), rig.scenario, 0, job, nullptr), Time::us(100));
}

TEST(Preemption, LeavesTheCompressionDrawsAsTheyWere) {
  PreemptingRig rig;
  rig.settings.collective.compress_probability = 0.5;
  rig.add({layer(4, 1000), layer(40)}, {0, 1}, 30);
  const uint64_t undisturbed = rig.run().jobs[0].bytes_sent;
  rig.add_fixed(20, 7'700);  // In the eighth forward, before anything is sent.
  EXPECT_EQ(rig.run().jobs[0].bytes_sent, undisturbed);
}

}  // namespace
}  // namespace trainyard
