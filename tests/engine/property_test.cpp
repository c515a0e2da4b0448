#include <gtest/gtest.h>

#include <map>
#include <sstream>

#include "collectives/scheduler.hpp"
#include "core/draws.hpp"
#include "dispatch/dispatcher.hpp"
#include "dispatch/placement.hpp"
#include "dispatch/policy.hpp"
#include "engine/rig.hpp"

namespace trainyard {
namespace {

class Dice {
 public:
  explicit Dice(uint64_t seed) : draws_(seed, Purpose::workload) {}

  /// From `least` to `most`, both included.
  uint32_t between(uint32_t least, uint32_t most) {
    return least + draws_.below(most - least + 1, {count_++});
  }
  bool one_in(uint32_t count) { return between(1, count) == 1; }

  template <class Entry>
  std::string among(const Registry<Entry>& entries) {
    return entries[between(0, entries.size() - 1)].name;
  }

 private:
  Draws draws_;
  uint64_t count_ = 0;
};

void roll_network(Settings& settings, Dice& dice) {
  ClusterSettings& cluster = settings.cluster;
  cluster.racks = dice.between(2, 8);
  cluster.workers_per_rack = dice.between(1, 3);
  cluster.gpus_per_worker = 2;
  cluster.link.latency = Time::ns(dice.between(0, 1500));
  if (dice.one_in(2))
    cluster.uplink = {Bandwidth::gbps(dice.between(4, 20)), Time::ns(dice.between(0, 1500))};
  if (dice.one_in(2)) {
    cluster.topology = dice.among(topologies());
    cluster.nics_per_worker = cluster.topology == "rail" ? 2 : dice.between(1, 2);
    if (cluster.topology == "fat_tree") cluster.racks = 2 * (cluster.racks / 2), cluster.racks_per_pod = 2;
    if (dice.one_in(2)) settings.network.routing = Routing::spray;
  }
  NetworkSettings& network = settings.network;
  network.slots = dice.between(1, 24);
  if (dice.one_in(5)) network.switch_slots = network.slots * 2;
  if (dice.one_in(4)) network.priority_levels = dice.between(1, 3);
  if (!dice.one_in(3)) return;
  network.retransmission_timeout = Time::us(dice.between(10, 200));
  network.loss_probability = dice.between(0, 4) * 0.01;
  if (dice.one_in(2)) network.buffer = Bytes{uint64_t{1000} * dice.between(1, 12)};
}

void roll_jobs(Rig& rig, Dice& dice) {
  Time submit;
  for (uint32_t jobs = dice.between(2, 6); jobs > 0; --jobs) {
    std::vector<Layer> layers(dice.between(1, 3));
    for (Layer& one : layers) {
      one = layer(0, dice.between(0, 20), dice.between(0, 20), dice.between(0, 10));
      one.elements = dice.one_in(5) ? dice.between(0, 2) : dice.between(1, 6000);
    }
    const uint32_t iterations = rig.settings.training.fast_forward ? dice.between(1, 60) : dice.between(1, 3);
    Job& job = rig.add(layers, {}, iterations, submit += Time::us(dice.between(0, 40)));
    job.gpus = dice.between(1, std::min<uint32_t>(rig.settings.cluster.gpus(), 9));
    if (dice.one_in(6)) job.algorithm = dice.among(algorithms());
    job.rejected = why_never_placed(job, rig.settings).has_value();
  }
}

/// Experiment number `index`. Consecutive numbers go through every scheduler with every algorithm.
void roll(Rig& rig, uint32_t index) {
  Dice dice(index);
  Settings& settings = rig.settings;
  settings.seed = index;
  roll_network(settings, dice);
  CollectiveSettings& collective = settings.collective;
  collective.scheduler = schedulers()[index % schedulers().size()].name;
  collective.algorithm = algorithms()[index / schedulers().size() % algorithms().size()].name;
  collective.weighting = dice.among(weightings());
  collective.chunk_elements = dice.between(500, 4000);
  collective.credit = dice.between(1, 2);
  collective.exclusive = dice.one_in(2);
  collective.compress_low_priority = dice.one_in(4);
  if (dice.one_in(4)) collective.compress_probability = 0.5;
  if (dice.one_in(4)) collective.control_latency = Time::ns(dice.between(1, 5000));
  settings.dispatch = {dice.among(policies()), dice.among(placements()), dice.one_in(2),
                       Time::us(dice.between(0, 9))};
  settings.dispatch.thresholds = {Time::us(200)};
  settings.training = {dice.one_in(3) ? 0 : 0.1, dice.one_in(8)};
  roll_jobs(rig, dice);
}

/// Everything that reaches a result file.
std::string fingerprint(const Outcome& outcome, const Witness& witness) {
  std::ostringstream text;
  for (const JobRecord& job : outcome.jobs)
    text << job.start << job.finish << job.figures.idle_without_updates
         << static_cast<uint64_t>(job.bytes_sent) << job.algorithm << '\n';
  for (const LinkRecord& link : outcome.links)
    text << link.packets << ' ' << link.drops << ' ' << link.repeats << ' ' << link.peak_queue << ' '
         << link.busy_until << '\n';
  for (const IterationRecord& record : witness.iterations)
    text << record.job << record.start << record.figures.communication << '\n';
  for (const ChunkRecord& chunk : witness.chunks)
    text << chunk.job << chunk.sending.begin << chunk.sending.end << '\n';
  return text.str();
}

void expect_sound(const Rig& rig, const Outcome& outcome) {
  const Scenario& scenario = rig.scenario;
  for (JobId id = 0; id < scenario.jobs.size(); ++id) {
    const Job& job = scenario.jobs[id];
    const JobRecord& record = outcome.jobs[id];
    if (job.rejected) continue;
    EXPECT_EQ(record.iterations, job.iterations);
    EXPECT_GE(record.start, job.submit);
    // With jitter the ideal time is not known, but a job still takes as long as it computes.
    const bool exact = scenario.settings.training.jitter == 0 && record.preemptions == 0;
    EXPECT_GE(record.held, exact ? job.recipe->ideal_time(job.iterations) : record.figures.compute);
  }
  for (const Witness::Spell& spell : rig.witness.spells) {
    std::map<WorkerId, uint32_t> held;
    for (const Witness::Spell& other : rig.witness.spells)
      if (other.time.begin <= spell.time.begin && spell.time.begin < other.time.end)
        for (const Holding& holding : other.allocation) held[holding.worker] += holding.gpus;
    for (const auto& entry : held) EXPECT_LE(entry.second, scenario.settings.cluster.gpus_per_worker);
  }
  if (scenario.settings.training.fast_forward || scenario.settings.network.model != NetworkModel::packet)
    return;
  for (LinkId id = 0; id < outcome.links.size(); ++id) {
    const Time wire = scenario.topology->links()[id].bandwidth.time_for(scenario.settings.network.mtu);
    EXPECT_LE(wire * outcome.links[id].packets, outcome.links[id].busy_until);
  }
}

constexpr uint32_t experiments = 360;

TEST(RandomExperiments, AreSoundAndTheSameOnAnyNumberOfShards) {
  for (uint32_t index = 0; index < experiments && !HasFailure(); ++index) {
    SCOPED_TRACE(index);
    Rig rig;
    roll(rig, index);
    const Outcome outcome = rig.run();
    expect_sound(rig, outcome);
    const std::string expected = fingerprint(outcome, rig.witness);
    for (const uint32_t threads : {2, 3, 5, 8}) {
      // Real threads are slow where they outnumber the cores, so each count gets them in some experiments
      // only.
      const bool real_threads = !rig.settings.training.fast_forward && index % 37 == threads;
      const Outcome again = rig.run({.threads = threads, .force_parallel = real_threads});
      EXPECT_TRUE(fingerprint(again, rig.witness) == expected) << "on " << threads << " threads";
    }
  }
}

TEST(RandomExperiments, AreSoundOnTheOtherNetworkModels) {
  for (uint32_t index = 0; index < experiments && !HasFailure(); ++index) {
    SCOPED_TRACE(index);
    Rig rig;
    roll(rig, index);
    rig.settings.network.model = index % 7 == 0 ? NetworkModel::ideal : NetworkModel::flow;
    expect_sound(rig, rig.run());
  }
}

TEST(RandomExperiments, AggregateEveryContributionOnceUnderLoss) {
  for (uint32_t index = 0; index < 40; ++index) {
    SCOPED_TRACE(index);
    Dice dice(index);
    Rig rig(3, 3);
    rig.settings.seed = index;
    rig.settings.collective.scheduler = dice.among(schedulers());
    rig.settings.network.slots = dice.between(1, 16);
    rig.settings.network.loss_probability = 0.1;
    rig.settings.network.retransmission_timeout = Time::us(dice.between(5, 60));
    const uint64_t packets = dice.between(20, 90);
    rig.add({layer(packets), layer(3)}, {0, 1, 2, 3, 7}, 2);
    rig.add({layer(packets)}, {3, 4}, 1, Time::us(5));
    const Outcome outcome = rig.run({.threads = dice.between(1, 3)});
    // The first job's five workers and three racks each give every packet; the second has two workers.
    EXPECT_EQ(outcome.aggregated_contributions, (5 + 3) * (packets + 3) * 2 + 2 * packets);
    EXPECT_GT(rig.link(outcome, "worker3-rack1").repeats, 0U);
  }
}

}  // namespace
}  // namespace trainyard
