#pragma once

#include <string>
#include <vector>

#include "actors/simulate.hpp"
#include "training/data_parallel.hpp"

namespace trainyard {

/// Keeps all that a simulation tells its observers.
struct Witness final : Observer {
  Interests interests() const override { return {.iterations = true, .chunks = true}; }
  void job_started(JobId job, Time now, const Allocation& allocation) override;
  void job_preempted(JobId job, Time now) override;
  void job_finished(JobId job, const JobRecord& record) override;
  void iteration_finished(std::span<const IterationRecord> ranks) override;
  void chunk_ended(const ChunkRecord& chunk) override;

  /// A job's time on one set of GPUs.
  struct Spell {
    JobId job = 0;
    Interval time;
    Allocation allocation;
  };
  std::vector<Spell> spells;
  std::vector<IterationRecord> iterations;
  std::vector<ChunkRecord> chunks;  ///< As each ends on its last member.
};

/// A small cluster with round numbers: a packet holds 100 elements and takes 1 us on the wire, and a link's
/// latency is 1 us. There is no jitter.
struct Rig {
  explicit Rig(uint32_t racks = 1, uint32_t workers_per_rack = 2);

  /// Adds a job with one GPU on each of `workers`.
  Job& add(std::vector<Layer> layers, std::vector<WorkerId> workers, uint64_t iterations = 1,
           Time submit = {});

  Outcome run(RunOptions options = {});

  /// The record of the link with this name.
  const LinkRecord& link(const Outcome& outcome, const std::string& name) const;

  Scenario scenario;
  Settings& settings = scenario.settings;
  Witness witness;
};

/// The runtime that all tests with so many threads share.
ActorRuntime& test_runtime(uint32_t threads = 1);

/// A layer of `packets` packets, with times in microseconds.
Layer layer(uint64_t packets, int64_t forward = 0, int64_t backward = 0, int64_t update = 0);

}  // namespace trainyard
