#include "sweep/node_executor.hpp"

#include <condition_variable>
#include <mutex>
#include <thread>

#include "actors/nodes/fleet.hpp"
#include "actors/nodes/folders.hpp"
#include "core/stopwatch.hpp"
#include "core/units.hpp"

namespace trainyard {
namespace {

using nodes::Fleet;

/// Has a thread and a connection for each run that a node could do at once. Each claims a core before it
/// takes a task, so no task waits at a node that is busy with another client.
class NodeExecutor final : public PointExecutor {
 public:
  NodeExecutor(Fleet& fleet, std::function<void(const std::string&)> on_loss)
      : fleet_(fleet), on_loss_(std::move(on_loss)) {}

  void execute(PointQueue& queue, const std::atomic<bool>& stop) override {
    const uint64_t tasks = queue.waiting();
    if (tasks == 0) return;
    uint64_t cores = 0;
    for (const Fleet::Node& node : fleet_.nodes) cores += node.record.threads;
    threads_per_task_ = static_cast<uint32_t>(std::max<uint64_t>(cores / tasks, 1));

    std::vector<std::jthread> runners;
    std::unique_lock lock(mutex_);
    try {
      for (Fleet::Node& node : fleet_.nodes)
        for (uint64_t left = divide_up(node.record.threads, threads_per_task_); left > 0; --left, ++runners_)
          runners.emplace_back([&] { keep_busy(node, queue); });
    } catch (const std::system_error&) {
      error_ = std::current_exception();
    }
    const auto done = [&] { return taken_ == 0 && queue.waiting() == 0; };
    while (!done() && !stop && !error_ && runners_ > 0)
      changed_.wait_for(lock, std::chrono::milliseconds(50));
    const bool complete = done();
    halt_ = true;
    lock.unlock();
    changed_.notify_all();
    runners.clear();

    if (error_) std::rethrow_exception(error_);
    if (stop) throw Interrupted();
    if (!complete)
      throw RunError("every node is lost. The finished runs are kept; the same command does the rest");
  }

 private:
  /// A connection, and the input files that its node holds for it.
  struct Runner {
    Fleet::Node& node;
    nodes::Connection connection;
    std::shared_ptr<const InputFiles::Contents> files;
  };

  void keep_busy(Fleet::Node& node, PointQueue& queue) {
    try {
      Runner runner{node, {fleet_.runtime, node.address, fleet_.build, halt_}};
      while (await_task(queue)) do_a_task(runner, queue);
    } catch (const Interrupted&) {
      // Only a halt or the user's own stop gets here, and `execute` knows of both.
    } catch (const nodes::NodeLost& loss) {
      const std::lock_guard lock(mutex_);
      if (node.record.lost.empty()) on_loss_(node.record.lost = loss.what());
    } catch (...) {
      const std::lock_guard lock(mutex_);
      if (!error_) error_ = std::current_exception();
    }
    const std::lock_guard lock(mutex_);
    --runners_;
    changed_.notify_all();
  }

  bool await_task(const PointQueue& queue) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return halt_ || queue.waiting() > 0; });
    return !halt_;
  }

  void do_a_task(Runner& runner, PointQueue& queue) {
    runner.connection.request({nodes::ClaimCore{}});
    count_taken(+1);
    const std::optional<PointTask> task = queue.take();
    if (!task) {
      count_taken(-1);
      runner.connection.request({nodes::FreeCore{}});
      return;
    }
    try {
      run(runner, *task, queue);
    } catch (const nodes::NodeLost&) {
      queue.give_back(*task);
      count_taken(-1);
      throw;
    }
    count_taken(-1);
  }

  void run(Runner& runner, const PointTask& task, PointQueue& queue) {
    nodes::Connection& connection = runner.connection;
    const uint64_t sent = connection.bytes_sent();
    const uint64_t received = connection.bytes_received();
    const Stopwatch busy;
    try {
      if (runner.files != task.files) {
        connection.upload_inputs(*task.files);
        runner.files = task.files;
      }
      connection.upload_experiment(task.name, task.experiment);
      const nodes::Files results = connection.run_point(threads_per_task_);
      nodes::unpack(results, queue.make_folder(task));
      queue.finished(task, true);
    } catch (const nodes::WorkFailed& failure) {
      queue.failed(task, failure.why);
    } catch (const nodes::WorkRefused& refusal) {
      queue.failed(task, refusal.what());
    }
    const std::lock_guard lock(mutex_);
    NodeRecord& record = runner.node.record;
    ++record.runs;
    record.busy_seconds += busy.seconds();
    record.bytes_sent += connection.bytes_sent() - sent;
    record.bytes_received += connection.bytes_received() - received;
  }

  void count_taken(int change) {
    const std::lock_guard lock(mutex_);
    taken_ += change;
    if (change < 0) changed_.notify_all();
  }

  Fleet& fleet_;
  std::function<void(const std::string&)> on_loss_;
  uint32_t threads_per_task_ = 1;
  std::atomic<bool> halt_ = false;
  std::mutex mutex_;  ///< Guards the rest, and the fleet's records.
  std::condition_variable changed_;
  int64_t taken_ = 0;  ///< Counted before the queue is asked, so that no task is ever out of sight.
  uint64_t runners_ = 0;
  std::exception_ptr error_;
};

}  // namespace

std::unique_ptr<PointExecutor> make_node_executor(Fleet& fleet,
                                                  std::function<void(const std::string&)> on_loss) {
  return std::make_unique<NodeExecutor>(fleet, std::move(on_loss));
}

}  // namespace trainyard
