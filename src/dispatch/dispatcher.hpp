#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "workload/scenario.hpp"

namespace trainyard {

/// The outcome of one decision. The preempted jobs give up their GPUs before the others take theirs.
struct Decision {
  struct Start {
    JobId job = 0;
    Allocation allocation;
  };
  std::vector<JobId> preempted;
  std::vector<Start> started;
};

/// The job queue and the cluster's GPUs, under the scenario's policy and placement.
class Dispatcher {
 public:
  /// What is left at `now` of a running job's time on the ideal network: what it would still need if
  /// preempted.
  using RemainingWork = std::function<Time(JobId job, Time now)>;

  /// `scenario` must outlive the dispatcher.
  Dispatcher(const Scenario& scenario, RemainingWork remaining);
  ~Dispatcher();

  void submit(JobId job, Time now);

  /// Frees a running job's GPUs.
  void finish(JobId job, Time now);

  /// Decides, once all of this instant's finishes and submissions are in.
  Decision decide(Time now);

  /// Whether a decision now could preempt, and so ask for running jobs' remaining work.
  bool may_preempt() const;

  /// When the policy wants to decide again although nothing finishes or is submitted, or Time::never().
  Time next_decision() const;

  size_t waiting_jobs() const;
  uint64_t busy_gpus() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Whether the experiment's policy ever preempts.
bool is_preemptive(const Settings& settings);

/// Why `job` cannot be placed even on the empty cluster, with the fix; nothing if it can.
std::optional<std::string> why_never_placed(const Job& job, const Settings& settings,
                                            const Extensions* extensions = nullptr);

}  // namespace trainyard
