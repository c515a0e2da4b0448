#include <gmock/gmock.h>

#include "collectives/scheduler.hpp"
#include "core/errors.hpp"
#include "engine/rig.hpp"
#include "trainyard/main.hpp"

namespace trainyard {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Rig& scheduled(Rig& rig, const char* scheduler, uint64_t chunk_elements = 262'144) {
  rig.settings.collective.scheduler = scheduler;
  rig.settings.collective.chunk_elements = chunk_elements;
  return rig;
}

/// Each job's finish in microseconds.
std::vector<double> finishes(Rig& rig) {
  std::vector<double> times;
  for (const JobRecord& job : rig.run().jobs) times.push_back(job.finish.in_ps() / 1e6);
  return times;
}

TEST(ByteScheduler, SendsTheLowestLayerBetweenChunks) {
  Rig rig;
  scheduled(rig, "bytescheduler", 90).add({layer(1, 0, 1), layer(1, 0, 1), layer(1)}, {0, 1});
  rig.run();
  std::string order;
  for (const ChunkRecord& chunk : rig.witness.chunks)
    order += std::to_string(chunk.layer) + (chunk.ends_request ? "b " : "a ");
  EXPECT_EQ(order, "2a 0a 0b 1a 1b 2b ");
}

TEST(ByteScheduler, CreditHidesControlLatency) {
  Rig rig;
  scheduled(rig, "bytescheduler", 1000).add({layer(30)}, {0, 1});
  rig.settings.collective.control_latency = Time::us(5);
  // A chunk takes 13 us, and each waits 5 us for the news and 5 for the order.
  EXPECT_THAT(finishes(rig), ElementsAre(3 * (10 + 13)));
  rig.settings.collective.credit = 2;
  EXPECT_THAT(finishes(rig), ElementsAre(10 + 3 * 13));
}

TEST(ReadyAndGo, WaitsForTheSlowestWorker) {
  Rig rig;
  rig.settings.cluster.compute_speed[1] = 0.5;
  scheduled(rig, "ready_and_go").add({layer(10, 0, 20)}, {0, 1});
  EXPECT_THAT(finishes(rig), ElementsAre(40 + 13));
  EXPECT_EQ(rig.witness.iterations[0].figures.scheduling_delay, Time::us(20));
  EXPECT_EQ(rig.witness.iterations[1].figures.scheduling_delay, Time());
}

TEST(FifoExclusive, NothingPassesTheHead) {
  Rig rig(2, 4);
  scheduled(rig, "fifo_exclusive");
  rig.add({layer(10)}, {0, 1});
  rig.add({layer(10)}, {2, 3}, 1, Time::us(1));  // The same switch, so it waits until 13.
  rig.add({layer(10)}, {4, 5}, 1, Time::us(2));  // A free switch, but behind it.
  EXPECT_THAT(finishes(rig), ElementsAre(13, 26, 26));
}

TEST(DeficitRoundRobin, TakesTurnsOnlyWhereJobsConflict) {
  Rig rig(1, 5);
  scheduled(rig, "deficit_round_robin", 1000);
  rig.add({layer(20)}, {0, 1});
  rig.add({layer(20)}, {1, 2});
  rig.add({layer(20)}, {3, 4});
  // Rounds of 13 us: {0, 2}, {1, 2}, {0}, {1}.
  EXPECT_THAT(finishes(rig), ElementsAre(39, 52, 26));
  rig.settings.collective.exclusive = true;
  // They all share the switch: 0, 1, 2, 0, 1, 2.
  EXPECT_THAT(finishes(rig), ElementsAre(52, 65, 78));
}

TEST(DeficitRoundRobin, StartsNoChunkLongerThanTheOneBefore) {
  Rig rig(1, 4);
  scheduled(rig, "deficit_round_robin", 1000);
  rig.add({layer(5)}, {0, 1});
  rig.add({layer(10)}, {2, 3});
  EXPECT_THAT(finishes(rig), ElementsAre(8, 8 + 13));
}

TEST(DeficitRoundRobin, GivesANewcomerNoCreditForItsAbsence) {
  Rig rig;
  scheduled(rig, "deficit_round_robin", 1000);
  rig.add({layer(40)}, {0, 1});
  rig.add({layer(20)}, {0, 1}, 1, Time::us(20));
  // Job 1 joins at job 0's two chunks, and loses the tie: 0, 0, 0, 1, 0, 1.
  EXPECT_THAT(finishes(rig), ElementsAre(5 * 13, 6 * 13));
}

TEST(Sincronia, TheSmallerJobOvertakesInTheQueue) {
  Rig rig;
  scheduled(rig, "sincronia");
  rig.add({layer(100)}, {0, 1});
  rig.add({layer(10)}, {0, 1});
  EXPECT_THAT(finishes(rig), ElementsAre(113, 13));
  rig.settings.network.priority_levels = 1;
  EXPECT_THAT(finishes(rig), ElementsAre(103, 113));
}

TEST(Sincronia, RemainingLessFavoursTheJobThatHasBegun) {
  Rig rig;
  scheduled(rig, "sincronia", 1000);
  rig.add({layer(40)}, {0, 1});
  rig.add({layer(10, 0, 13)}, {0, 1});
  // At 13 job 0 has 30 of 40 packets left, and job 1 all of 10. Unweighted, 1/30 < 1/10 puts job 0 last.
  EXPECT_EQ(finishes(rig)[1], 13 + 13);
  // By the share sent, 0/10 < 0.25/30 puts job 1 last, behind one chunk. Job 0's next comes at 26, while job
  // 1 has sent 3 packets, and overtakes the other 7; those leave by 39, but for 4 that wait for job 0's last
  // chunk.
  rig.settings.collective.weighting = "remaining_less";
  EXPECT_THAT(finishes(rig), ElementsAre(4 * 13, 39 + 10 + 4 + 3));
}

TEST(Sincronia, IdleFavoursTheJobThatHasStalledLonger) {
  Rig rig;
  scheduled(rig, "sincronia", 1000);
  rig.settings.collective.weighting = "idle";
  rig.add({layer(20)}, {0, 1});
  rig.add({layer(5, 0, 13)}, {0, 1});
  // At 13 job 0's two processes have idled 26 us for 10 packets; job 1's have just computed, so it goes last.
  EXPECT_THAT(finishes(rig), ElementsAre(26, 31));
  rig.settings.collective.weighting = "none";
  EXPECT_THAT(finishes(rig), ElementsAre(31, 21));
}

TEST(Sincronia, IdleIgnoresAJobThatIsComputingAgain) {
  Rig rig;
  scheduled(rig, "sincronia", 1000);
  rig.settings.collective.weighting = "idle";
  // Job 0 is ready at 100. Layer 0 ends at 104, so its next forward runs until 204 while layer 1 is sent: 104
  // to 117, and so on. Job 1 stalls from 110, and its first chunk waits behind that one, to end at 127. By
  // then it has idled and job 0 has not, so its second chunk has priority 1.
  rig.add({layer(1, 100), layer(60)}, {0, 1}, 2);
  rig.add({layer(20, 110)}, {0, 1});
  rig.run();
  std::vector<uint32_t> priorities;
  for (const ChunkRecord& chunk : rig.witness.chunks)
    if (chunk.job == 1) priorities.push_back(chunk.priority);
  EXPECT_THAT(priorities, ElementsAre(2, 1));
}

TEST(Compression, DelaysShrinksAndHoldsBack) {
  Rig rig;
  rig.settings.collective.compress_probability = 1;
  rig.settings.collective.compress_elements_per_ns = 0.1;
  rig.add({layer(4), layer(40)}, {0, 1});
  // Layer 1 takes 40 us to compress and sends 10 packets. Layer 0 is ready after 4 us, but goes behind it.
  EXPECT_THAT(finishes(rig), ElementsAre(40 + 13 + 4));
}

TEST(Compression, OfLowPrioritiesSparesTheFirst) {
  Rig rig;
  scheduled(rig, "sincronia").settings.collective.compress_low_priority = true;
  rig.add({layer(100)}, {0, 1});
  rig.add({layer(10)}, {0, 1});
  const Outcome outcome = rig.run();
  EXPECT_EQ(outcome.jobs[0].bytes_sent, 2U * 25 * 1000);
  EXPECT_EQ(outcome.jobs[1].bytes_sent, 2U * 10 * 1000);
}

/// Runs a job called "stuck" under a scheduler whose every decision is `act`.
void run_deciding(void (*act)(SchedulerControls&)) {
  struct Own final : Scheduler {
    explicit Own(void (*action)(SchedulerControls&)) : act(action) {}
    void decide(SchedulerControls& controls) override { act(controls); }
    void (*act)(SchedulerControls&);
  };
  const Extensions own{{{"own", "", [act](const SchedulerSettings&) { return std::make_unique<Own>(act); }}}};
  Rig rig;
  scheduled(rig, "own").scenario.extensions = &own;
  rig.add({layer(1)}, {0, 1}).name = "stuck";
  rig.run();
}

TEST(OwnScheduler, OneThatNeverStartsIsNamedAsWhatEveryoneWaitsFor) {
  EXPECT_THAT([] { run_deciding([](SchedulerControls&) {}); },
              testing::ThrowsMessage<RunError>(
                  HasSubstr("job 0 (stuck): rank 1 on worker 1 waits for the collective scheduler")));
}

TEST(OwnScheduler, IsStoppedWhereItWouldSilentlyGetWrongResults) {
  const auto says = [](const char* text) {
    return testing::ThrowsMessage<std::logic_error>(HasSubstr(text));
  };
  EXPECT_THAT([] { run_deciding([](SchedulerControls& all) { all.set_priority(*all.changed()[0], 2); }); },
              says("uses_priorities"));
  EXPECT_THAT([] { run_deciding([](SchedulerControls& all) { all.idle_seconds(*all.changed()[0]); }); },
              says("uses_idle_time"));
  EXPECT_THAT(
      [] {
        run_deciding([](SchedulerControls& all) { all.start_chunk(*all.changed()[0], {.request = 9}, 1); });
      },
      says("does not have available"));
}

}  // namespace
}  // namespace trainyard
