#pragma once

#include <atomic>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "core/input_files.hpp"
#include "experiment/value.hpp"

// The seam between a sweep and whatever carries out its runs: this process's threads, or nodes.

namespace trainyard {

class ActorRuntime;
struct Extensions;

/// One run of a sweep, with all that it needs.
struct PointTask {
  uint64_t run = 0;        ///< Its row in sweep.csv, from 0.
  std::string name;        ///< For messages and trackers. A folder can have it.
  std::string experiment;  ///< As experiment.yaml, so without secrets.
  /// Never null. Tasks with the same inputs share the object.
  std::shared_ptr<const InputFiles::Contents> files;
  uint32_t threads = 1;  ///< The executor sets it.
  /// `experiment` as it was written, secrets included. It stays in the sweep's own process.
  std::optional<Value> document;
};

/// Runs `task` into the empty `folder`, and throws if it fails or `stop` becomes true. A task without a
/// `document` is taken to come from another machine: it touches no other path and starts no command.
void run_point(ActorRuntime& runtime, const Extensions& extensions, const PointTask& task,
               const std::filesystem::path& folder, const std::atomic<bool>* stop);

/// The runs that a sweep still needs. Any thread may call anything. Each task that is taken must end in one
/// of `finished`, `failed` and `give_back`. An exception, as from a full disk, should end the sweep.
class PointQueue {
 public:
  virtual ~PointQueue() = default;

  /// The next task, or nothing if none is waiting now. It does not block.
  virtual std::optional<PointTask> take() = 0;

  /// How many tasks nobody has taken.
  virtual uint64_t waiting() const = 0;

  /// Makes an empty folder for the results of a task that is taken.
  virtual std::filesystem::path make_folder(const PointTask& task) = 0;

  /// The task's folder is complete. It is `relayed` if it was computed without the task's `document`.
  virtual void finished(const PointTask& task, bool relayed) = 0;

  virtual void failed(const PointTask& task, const std::string& why) = 0;

  /// The task was not done, through no fault of its own: it waits again.
  virtual void give_back(const PointTask& task) = 0;
};

class PointExecutor {
 public:
  virtual ~PointExecutor() = default;

  /// Returns when no task is waiting or taken. Throws Interrupted soon after `stop` becomes true.
  virtual void execute(PointQueue& queue, const std::atomic<bool>& stop) = 0;
};

/// Runs tasks in this process. Cores go to separate runs first, and to threads inside a run if runs are few.
std::unique_ptr<PointExecutor> make_local_executor(const Extensions& extensions, uint32_t threads);

}  // namespace trainyard
