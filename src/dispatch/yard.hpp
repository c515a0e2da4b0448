#pragma once

#include <memory>
#include <vector>

#include "dispatch/dispatcher.hpp"
#include "dispatch/gpu_owners.hpp"
#include "dispatch/placer.hpp"

namespace trainyard {

/// The cluster and its jobs, as a policy sees and changes them. Changes are tentative until the decision
/// ends, so a policy can suspend jobs to see what would fit, and resume them unharmed.
class Yard {
 public:
  /// The expected length of a job that has no end. Times a job's GPUs, it is still a valid Time.
  static constexpr Time forever = Time::ps(Time::Ticks{1} << 94);

  Yard(const Scenario& scenario, Dispatcher::RemainingWork remaining);

  const DispatchSettings& settings() const { return scenario_.settings.dispatch; }
  const Job& job(JobId id) const { return scenario_.jobs[id]; }
  size_t job_count() const { return scenario_.jobs.size(); }
  Time now() const { return now_; }
  uint64_t free_gpus() const { return free_.total(); }

  /// The job's whole length, by `dispatch.estimate`.
  Time expected_length(JobId id) const;

  /// What is left of its expected length; 0 once it overruns.
  Time expected_remaining(JobId id) const;

  /// Whether its expected remaining time is now falling as fast as the clock runs, and will go on so.
  bool runs_like_clockwork(JobId id) const;

  /// How long it has held GPUs, in all.
  Time time_held(JobId id) const;

  /// Whether it can be placed whenever as many GPUs are free as it needs.
  bool takes_any_gpus(JobId id) const { return placer_.takes_any_gpus(job(id)); }

  bool fits(JobId id) const { return placer_.place(id, job(id), free_).has_value(); }

  /// Starts a waiting job if it can be placed. A suspended job is preempted, and starts again elsewhere.
  bool try_start(JobId id);

  /// Takes back a start of this decision.
  void cancel_start(JobId id);

  /// Frees the GPUs of a job that was running before this decision. Unless it resumes, it is preempted.
  void suspend(JobId id);

  /// Gives a suspended job its GPUs back, if they are still free. False for a job that waits.
  bool try_resume(JobId id);

  /// Whether a job would fit once `ending` had ended; they may have started in this decision.
  bool fits_after(JobId id, const std::vector<JobId>& ending);

  // For the dispatcher.
  void advance_to(Time now) { now_ = now; }
  void finish(JobId id);
  Decision end_decision();
  size_t running_jobs() const { return running_jobs_; }

 private:
  enum class Stage : uint8_t { running, suspended, preempted };

  /// A job that has started and not finished. The totals are as of `start`.
  struct Run {
    Allocation allocation;
    Stage stage = Stage::running;
    Time start;
    Time work_begins;  ///< After the restart overhead.
    Time work_done;
    Time time_held;
  };

  const Allocation& allocation_of(JobId id) const;
  Time length(JobId id) const;
  Time work_done(JobId id) const;

  const Scenario& scenario_;
  Dispatcher::RemainingWork remaining_;
  Placer placer_;
  FreeGpus free_;
  GpuOwners owners_;
  Time now_;
  std::vector<std::unique_ptr<Run>> runs_;  ///< By job.
  size_t running_jobs_ = 0;
  std::vector<JobId> suspended_;
  std::vector<Decision::Start> started_;
};

}  // namespace trainyard
