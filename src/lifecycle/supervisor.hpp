#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "dispatch/dispatcher.hpp"
#include "lifecycle/job_alarms.hpp"
#include "lifecycle/planner.hpp"
#include "lifecycle/sleep_controls.hpp"
#include "results/observer.hpp"

namespace trainyard {

class FastForward;

/// One of a job's spells on GPUs. Messages carry it, so that those of a preempted spell are dropped.
struct Attempt {
  JobId job = 0;
  uint32_t number = 0;  ///< From 1.
};

/// Something that the supervisor must do at a later time. At one instant, kinds go in this order.
struct Alarm {
  enum class Kind : uint8_t { finish, wake, submit, decide };
  Kind kind = Kind::decide;
  JobId job = 0;
};

/// What a job's processes need to begin.
struct Launch {
  Attempt attempt;
  JobId draws_as = 0;
  Time begin;
  uint64_t first_iteration = 0;
  uint64_t iterations = 0;
  std::vector<Deployment::Process> processes;
  std::vector<OpenCommunicator> communicators;
};

/// Where the supervisor's orders go.
class SupervisorOutbox {
 public:
  virtual ~SupervisorOutbox() = default;

  virtual void set_alarm(Time at, const Alarm& alarm) = 0;
  virtual void launch_job(Launch launch) = 0;

  /// Ends the job's processes and communicators. `Supervisor::job_closed` must follow at this instant.
  virtual void stop_job(JobId job) = 0;

  virtual void hold(Attempt attempt, uint32_t ranks, std::optional<uint64_t> iteration) = 0;

  /// The job has simulated `simulated` whole iterations in this attempt.
  virtual void wake(Attempt attempt, uint32_t ranks, uint64_t skipped, uint64_t simulated, Time delay) = 0;
};

/// How a simulation differs from its scenario's plain reading.
struct Supervision {
  std::span<Observer* const> observers;
  bool wants_spans = false;
  bool wants_computing = false;
  /// For a solo run: the scenario's only job takes this number's draws and these GPUs.
  std::optional<std::pair<JobId, Allocation>> solo;
};

/// Takes jobs from submission to finish: it carries out the dispatcher's decisions and keeps the jobs'
/// records.
class Supervisor final : private SleepControls {
 public:
  /// Sets the first alarm. `scenario` and `outbox` must outlive it.
  Supervisor(const Scenario& scenario, Supervision supervision, SupervisorOutbox& outbox);
  ~Supervisor() override;

  void ring(const Alarm& alarm, Time now);
  void iteration_done(Attempt attempt, IterationRecord&& record, Time now);

  /// The job's workers had sent `packets` when it was stopped.
  void job_closed(JobId job, uint64_t packets);

  /// The share of the work that is done, for a progress bar.
  double share_done() const;
  uint64_t jobs_finished() const { return jobs_finished_; }

  bool all_finished() const { return foreground_left_ == 0; }

  /// Who waits for GPUs, in a few lines.
  std::vector<std::string> describe_queue() const;

  /// The running jobs that have processes.
  std::vector<JobId> training_jobs() const;

  uint64_t peak_waiting_jobs() const { return peak_waiting_jobs_; }
  std::vector<JobRecord> take_records() { return std::move(records_); }

 private:
  enum class Stage : uint8_t { unsubmitted, waiting, running, finished };

  struct Training;
  struct Started;

  void hold(JobId job, std::optional<uint64_t> iteration) override;
  void resume(JobId job, uint64_t skipped, Time delay) override;
  void set_alarm(JobId job, Time at) override;

  Attempt attempt_of(JobId job) const { return {job, records_[job].preemptions + 1}; }
  bool is_current(Attempt attempt) const;
  Time remaining_work(JobId job);

  void handle(const Alarm& alarm);
  void announce_alarm();
  void submit_due_jobs();
  void want_decision();
  void decide();
  void start(JobId job, const Allocation& allocation);
  void launch(JobId job, Started& started);
  void stop(JobId job);
  void finish(JobId job);
  void conclude(JobId job);
  void refuse_endless_wait() const;

  const Scenario& scenario_;
  Supervision supervision_;
  SupervisorOutbox& outbox_;
  Dispatcher dispatcher_;
  Planner planner_;
  std::unique_ptr<FastForward> fast_forward_;
  Time now_;

  std::vector<JobRecord> records_;
  std::vector<Stage> stages_;
  std::vector<std::unique_ptr<Started>> started_;  ///< By job, from its first start to its finish.
  JobAlarms alarms_;
  JobId next_submission_ = 0;
  bool decision_wanted_ = false;
  Time policy_alarm_ = Time::never();

  uint64_t foreground_left_ = 0;
  uint64_t running_jobs_ = 0;
  uint64_t running_endless_ = 0;
  uint64_t jobs_finished_ = 0;
  uint64_t peak_waiting_jobs_ = 0;
  double work_ = 0;
  double finished_work_ = 0;
};

}  // namespace trainyard
