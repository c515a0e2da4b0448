#pragma once

#include <optional>
#include <vector>

#include "dispatch/dispatcher.hpp"
#include "dispatch/rank_heap.hpp"
#include "lifecycle/job_table.hpp"
#include "lifecycle/launcher.hpp"

namespace trainyard {

/// Where the jobs that have processes run.
class Trainers {
 public:
  virtual ~Trainers() = default;

  /// Each launch ends in `Supervisor::departed`.
  virtual void launch(Launch launch, Time now) = 0;
  virtual void stop(const std::vector<JobId>& jobs, Time now) = 0;

  /// The iterations that a running job has finished. Asked only in a step that `reads_progress`.
  virtual uint64_t iterations_done(JobId job, Time now) const = 0;
};

/// Steps the cluster through its finishes, submissions and decisions, in that order at each instant.
class Supervisor {
 public:
  /// All must outlive it.
  Supervisor(const Scenario& scenario, JobTable& jobs, Launcher& launcher, Trainers& trainers,
             Observer* observer);

  Time now() const { return now_; }
  bool done() const { return jobs_.all_finished() && !after_stops_; }

  /// The time of the next step that it knows of. Every finish up to that time must be known before the step.
  Time next_time() const;

  /// Whether it has stopped jobs that have not departed yet. Until they have, it can take no step.
  bool awaits_departures() const { return departures_awaited_ > 0; }

  /// Whether its next step is the rest of one that has stopped jobs. That needs no news of finishes.
  bool is_stopping() const { return after_stops_.has_value(); }

  /// Whether the next step may ask how far running jobs have come.
  bool reads_progress() const;

  void step();

  /// A finish may come ahead of its time.
  void departed(const Departure& departure);

  /// Whether a finish can lead it to launch or stop a job.
  bool acts_on_finishes() const;

  /// It launches and stops no job before this, unless it acts on a finish that it does not know of yet.
  Time next_action() const;

  uint64_t peak_waiting_jobs() const { return peak_waiting_jobs_; }

 private:
  Time next_finish() const { return finishes_.empty() ? Time::never() : finishes_.top().key; }
  Time next_submission() const;
  Time remaining_work(JobId job) const;

  void finish(JobId job);
  void submit_due_jobs();
  void stop_first(Decision decision);
  void carry_out(const Decision& decision);
  void start(JobId job, const Allocation& allocation);
  void refuse_endless_wait() const;

  const Scenario& scenario_;
  JobTable& jobs_;
  Launcher& launcher_;
  Trainers& trainers_;
  Observer* observer_;
  Dispatcher dispatcher_;
  Time now_;

  HeapPlaces places_;
  RankHeap<> finishes_{places_};  ///< Those that are known, by time.
  JobId submitted_ = 0;
  Time next_decision_ = Time::never();
  std::optional<Decision> after_stops_;  ///< To carry out once the jobs that it stops have departed.
  size_t departures_awaited_ = 0;
  uint64_t peak_waiting_jobs_ = 0;
};

}  // namespace trainyard
