#include <algorithm>

#include "actors/simulate.hpp"
#include "sweep/point_runner.hpp"
#include "sweep/workers.hpp"

namespace trainyard {
namespace {

class LocalExecutor : public PointExecutor {
 public:
  LocalExecutor(const Extensions& extensions, uint32_t threads)
      : extensions_(extensions), threads_(threads), runtime_(std::min(threads, usable_cores())) {}

  void execute(PointQueue& queue, const std::atomic<bool>& stop) override {
    const auto workers = static_cast<uint32_t>(std::min<uint64_t>(threads_, queue.waiting()));
    run_workers(workers, [&](uint32_t worker) {
      if (stop) throw Interrupted();
      std::optional<PointTask> task = queue.take();
      if (!task) return false;
      task->threads = threads_ / workers + (worker < threads_ % workers ? 1 : 0);
      if (const std::optional<std::string> failure = attempt(*task, queue.make_folder(*task), stop))
        queue.failed(*task, *failure);
      else
        queue.finished(*task, false);
      return true;
    });
  }

 private:
  /// Why the task failed, if it did.
  std::optional<std::string> attempt(const PointTask& task, const std::filesystem::path& folder,
                                     const std::atomic<bool>& stop) {
    try {
      run_point(runtime_, extensions_, task, folder, &stop);
      return {};
    } catch (const Interrupted&) {
      throw;
    } catch (const std::bad_alloc&) {
      return "out of memory; run fewer points at once with --threads";
    } catch (const std::exception& error) {
      return error.what();
    }
  }

  const Extensions& extensions_;
  uint32_t threads_;
  ActorRuntime runtime_;
};

}  // namespace

std::unique_ptr<PointExecutor> make_local_executor(const Extensions& extensions, uint32_t threads) {
  return std::make_unique<LocalExecutor>(extensions, threads);
}

}  // namespace trainyard
