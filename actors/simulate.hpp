#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "results/observer.hpp"
#include "workload/scenario.hpp"

namespace trainyard {

/// The program's one CAF actor system. Any number of simulations may use it at once.
class ActorRuntime {
 public:
  struct System;

  /// Runs actors on `threads` threads, which all its simulations share. It has no networking;
  /// nodes::networked_runtime makes one that has.
  explicit ActorRuntime(uint32_t threads = 1);
  explicit ActorRuntime(std::unique_ptr<System> system);
  ~ActorRuntime();

  System& system() { return *system_; }

 private:
  std::unique_ptr<System> system_;
};

/// How far a simulation has come.
struct Progress {
  Time now;
  double share_done = 0;  ///< Of all jobs' iterations and fixed lengths.
  uint64_t jobs_finished = 0;
};

namespace nodes {
struct Fleet;
}

/// How to run a simulation. Nothing here changes its results.
struct RunOptions {
  uint32_t threads = 1;  ///< For a packet island's shards and for solo runs. Islands use the runtime's.
  uint32_t shards = 0;   ///< Of each packet island; 0 for as many as are worth it.
  /// Runs islands beside the dispatcher, and every shard on a thread of its own, however little work they
  /// have. For tests.
  bool force_parallel = false;
  std::vector<Observer*> observers;
  std::function<void(const Progress&)> on_progress;  ///< Called about ten times a second.
  const std::atomic<bool>* stop = nullptr;           ///< Once it is true, the run throws Interrupted.
  nodes::Fleet* fleet = nullptr;  ///< Takes the islands, and keeps the record of what they did.
  std::string task_graph;         ///< A file for the run's tasks and what each waited for, if wanted.
};

/// The number of cores that this process may use.
uint32_t usable_cores();

/// Runs `scenario` to its end. Throws RunError if it cannot get there.
Outcome simulate(ActorRuntime& runtime, const Scenario& scenario, const RunOptions& options);

}  // namespace trainyard
