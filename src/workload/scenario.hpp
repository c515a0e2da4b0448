#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "topology/topology.hpp"
#include "training/program.hpp"

namespace trainyard {

struct Extensions;
struct SchedulerEntry;

/// One job as it is submitted.
struct Job {
  std::string name;
  std::string group;
  std::string model;                     ///< Only a label if there is no recipe.
  std::shared_ptr<const Recipe> recipe;  ///< Absent for a job of fixed length.
  uint32_t gpus = 1;
  uint64_t iterations = 0;  ///< With a recipe. A background job has `endless` unless it is given a count.
  Time duration;  ///< Without a recipe. A background job has `Time::never()` unless it is given one.
  Time submit;
  std::vector<WorkerId> pinned;  ///< A worker per GPU, or empty.
  std::string algorithm;         ///< Empty for the experiment's.
  bool background = false;       ///< Ends, at the latest, when all other jobs have.
  bool rejected = false;         ///< It can never be placed, and is never submitted.
  std::optional<Time> time_limit;
  std::optional<Time> recorded_wait;  ///< What a trace says.

  static constexpr uint64_t endless = uint64_t{1} << 48;
};

/// A validated experiment with its workload spelt out: all that a simulation needs.
struct Scenario {
  Settings settings;
  std::shared_ptr<const Topology> topology;
  std::vector<Job> jobs;                   ///< By job number, so in order of submission.
  const Extensions* extensions = nullptr;  ///< The program's own schedulers and placements.

  /// The one that the settings name.
  const SchedulerEntry& scheduler() const;
};

}  // namespace trainyard
