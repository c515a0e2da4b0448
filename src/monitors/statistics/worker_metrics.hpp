#pragma once

#include <array>
#include <filesystem>
#include <map>

#include "monitors/figures.hpp"
#include "results/observer.hpp"
#include "workload/scenario.hpp"

namespace trainyard {

/// Finds the first iteration after which the last five lengths were all within 5% of their mean.
class Settling {
 public:
  void add(uint64_t iteration, Time length, Time end);

  uint64_t round() const { return round_; }  ///< The iterations done by then; 0 if it has not settled.
  Time at() const { return at_; }

 private:
  std::array<double, 5> recent_{};
  uint64_t seen_ = 0;
  uint64_t round_ = 0;
  Time at_;
};

/// What each worker did, for system_metrics.log.
class WorkerMetrics final : public Observer {
 public:
  explicit WorkerMetrics(const Scenario& scenario) : scenario_(scenario) {}

  void job_started(JobId job, Time now, const Allocation& allocation) override;
  void job_preempted(JobId job, Time now) override;
  void job_finished(JobId job, const JobRecord& record) override;
  Interests interests() const override { return {.iterations = true}; }
  void iteration_finished(std::span<const IterationRecord> ranks) override;
  void iterations_skipped(JobId job, uint64_t first, uint64_t count, Interval time) override;

  /// Writes the file, and returns its averages and deviations.
  NamedValues write(const Outcome& outcome, const std::filesystem::path& path);

 private:
  struct Worker {
    Time end;
    double parameters = 0;
    double flops = 0;
    double bytes_up = 0;
    double bytes_down = 0;
    Settling whole_job;  ///< Of the last job on it to settle, like the next.
    Settling own_process;
  };

  struct Stay {
    Allocation allocation;
    uint64_t iterations = 0;
    Settling whole_job;
    std::vector<Settling> ranks;
  };

  void leave(JobId job, Time now);
  void count_bytes(const Outcome& outcome);

  const Scenario& scenario_;
  std::map<WorkerId, Worker> workers_;
  std::map<JobId, Stay> stays_;
  std::map<JobId, std::vector<WorkerId>>
      holders_;  ///< Sorted: those that have counted an unfinished job's model.
};

}  // namespace trainyard
