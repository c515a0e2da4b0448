#include "prediction/background_planning.hpp"

#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <exception>
#include <unordered_map>

namespace trainyard {
namespace {

/// A smaller job is planned in less time than it takes to hand it to another core.
constexpr size_t least_workers = 16;

}  // namespace

struct BackgroundPlanning::Tasks {
  struct Task {
    tbb::task_group group;
    std::exception_ptr error;
  };

  tbb::task_arena arena;
  std::unordered_map<JobId, Task> by_job;
};

BackgroundPlanning::BackgroundPlanning(uint32_t threads) {
  if (threads == 1) return;
  tasks_ = std::make_unique<Tasks>();
  tasks_->arena.initialize(static_cast<int>(threads));
}

BackgroundPlanning::~BackgroundPlanning() {
  if (!tasks_) return;
  for (auto& task : tasks_->by_job) tasks_->arena.execute([&] { task.second.group.wait(); });
}

void BackgroundPlanning::begin(PredictedJob& job) {
  if (!tasks_ || job.workers() < least_workers) return;
  Tasks::Task& task = tasks_->by_job[job.id()];
  tasks_->arena.execute([&] {
    task.group.run([&job, &task] {
      try {
        job.plan();
      } catch (...) {
        task.error = std::current_exception();
      }
    });
  });
}

void BackgroundPlanning::finish(PredictedJob& job) {
  if (!tasks_ || job.workers() < least_workers) return job.plan();
  const auto task = tasks_->by_job.extract(job.id());
  tasks_->arena.execute([&] { task.mapped().group.wait(); });
  if (task.mapped().error) std::rethrow_exception(task.mapped().error);
}

}  // namespace trainyard
