#pragma once

#include "monitors/metrics/metric_writer.hpp"
#include "results/observer.hpp"
#include "workload/scenario.hpp"

namespace trainyard {

/// Makes the monitors' samples from what happens in a simulation.
class Sampler final : public Observer {
 public:
  Sampler(const Scenario& scenario, MetricWriter& writer) : scenario_(scenario), writer_(writer) {}

  Interests interests() const override { return {.iterations = true}; }
  void iteration_finished(std::span<const IterationRecord> ranks) override;
  void cluster_changed(const ClusterSample& sample) override;
  void job_finished(JobId job, const JobRecord& record) override;

 private:
  const Scenario& scenario_;
  MetricWriter& writer_;
  uint64_t cluster_samples_ = 0;
  uint64_t finished_jobs_ = 0;
};

}  // namespace trainyard
