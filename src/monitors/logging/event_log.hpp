#pragma once

#include <map>

#include "monitors/logging/loggers.hpp"
#include "workload/scenario.hpp"

namespace trainyard {

/// Turns what happens in a simulation into log lines, for the ranks that the settings choose.
class EventLog final : public Observer {
 public:
  EventLog(LoggingSettings settings, const Scenario& scenario, Loggers& loggers)
      : settings_(std::move(settings)), scenario_(scenario), loggers_(loggers) {}

  Interests interests() const override {
    return {.iterations = true, .chunks = loggers_.shows(LogLevel::debug)};
  }
  void job_submitted(JobId job, Time now) override;
  void job_started(JobId job, Time now, const Allocation& allocation) override;
  void job_preempted(JobId job, Time now) override;
  void job_finished(JobId job, const JobRecord& record) override;
  void iteration_finished(std::span<const IterationRecord> ranks) override;
  void iterations_skipped(JobId job, uint64_t first, uint64_t count, Interval time) override;
  void chunk_ended(const ChunkRecord& chunk) override;
  void scheduler_decided(const DecisionRecord& decision) override;

 private:
  bool listed(RankId rank_in_group) const;
  bool speaks(JobId job, RankId rank) const;
  void log_dispatch(JobId job, Time now, std::string_view what);

  LoggingSettings settings_;
  const Scenario& scenario_;
  Loggers& loggers_;
  std::map<JobId, std::vector<uint32_t>>
      stages_;  ///< Of unfinished jobs, by rank; empty if there is no pipeline.
};

}  // namespace trainyard
