#include "actors/thread_pool.hpp"

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/policy/work_stealing.hpp>
#include <caf/scheduler/coordinator.hpp>
#include <condition_variable>
#include <ctime>
#include <mutex>
#include <thread>

#include "actors/runtime.hpp"
#include "core/stopwatch.hpp"

namespace trainyard {
namespace {

/// A place for each thread that may work. A thread holds one while it works or searches, and sleeps without.
class Places {
 public:
  explicit Places(uint32_t count) : free_(count) {}

  bool has_jobs() const { return jobs_ > 0; }

  /// Call after the job is in a queue.
  void job_added() {
    ++jobs_;
    wake_if_needed();
  }

  /// Calls `find` until it returns a job. The thread spins for a moment first, since waking it takes longer
  /// than most jobs do.
  template <class Find>
  caf::resumable* await_job(bool holds_place, Find find) {
    constexpr double spin_seconds = 50e-6;
    for (;; holds_place = false) {
      if (!holds_place) take();
      ++searching_;
      caf::resumable* job = find();
      for (const Stopwatch spinning; job == nullptr && spinning.seconds() < spin_seconds;)
        if (has_jobs()) job = find();
      --searching_;
      if (job == nullptr) {
        ++free_;
        wake_if_needed();
        continue;
      }
      --jobs_;
      wake_if_needed();
      return job;
    }
  }

  /// The threads that would be left without a job.
  uint32_t idle() const { return static_cast<uint32_t>(std::max<int64_t>(free_ + searching_ - jobs_, 0)); }

 private:
  void take() {
    std::unique_lock lock(mutex_);
    wakeup_.wait(lock, [this] { return free_ > 0 && has_jobs(); });
    --free_;
  }

  void wake_if_needed() {
    if (free_ == 0 || jobs_ <= searching_) return;
    const std::lock_guard lock(mutex_);
    wakeup_.notify_one();
  }

  std::atomic<uint32_t> free_;  ///< Falls only under the lock.
  std::atomic<int64_t> jobs_ = 0;
  std::atomic<int64_t> searching_ = 0;
  std::mutex mutex_;
  std::condition_variable wakeup_;
};

/// CAF's work stealing, with a wake-up. CAF's own idle threads poll, and may sleep for 10 ms beside a queue.
class WakingWorkStealing : public caf::policy::work_stealing {
 public:
  using Thread = caf::scheduler::worker<WakingWorkStealing>;
  using Pool = caf::scheduler::coordinator<WakingWorkStealing>;

  struct coordinator_data
      : work_stealing::coordinator_data {  // NOLINT(readability-identifier-naming): CAF's name.
    using work_stealing::coordinator_data::coordinator_data;
    std::optional<Places> places;
  };

  /// The thread whose queue takes what the calling thread sends: its own, if it has one.
  static Thread* nearest_thread(Pool* pool) {
    return present_thread != nullptr && present_thread->parent() == pool ? present_thread
                                                                         : pool->worker_by_id(0);
  }

  // A job that a message has woken goes first, while the message is in the cache.
  static void central_enqueue(Pool* pool, caf::resumable* job) {
    internal_enqueue(nearest_thread(pool), job);
  }

  static void internal_enqueue(Thread* thread, caf::resumable* job) {
    thread->data().queue.prepend(job);
    thread->parent()->data().places->job_added();
  }

  static void external_enqueue(Thread* thread, caf::resumable* job) {
    thread->data().queue.append(job);
    thread->parent()->data().places->job_added();
  }

  static void resume_job_later(Thread* thread, caf::resumable* job) { external_enqueue(thread, job); }

  static caf::resumable* dequeue(Thread* thread) {
    Pool* pool = thread->parent();
    const bool holds_place = std::exchange(present_thread, thread) != nullptr;
    if (!holds_place) release_thread_logger();
    return pool->data().places->await_job(holds_place, [&] {
      caf::resumable* job = thread->data().queue.take_head();
      for (size_t step = 1; job == nullptr && step < pool->num_workers(); ++step)
        job = pool->worker_by_id((thread->id() + step) % pool->num_workers())->data().queue.take_tail();
      return job;
    });
  }

 private:
  static inline thread_local Thread* present_thread = nullptr;
};

/// CAF would queue a message to its clock's thread for every actor that ends, and reads the time whenever an
/// actor runs.
class QuietClock : public caf::detail::thread_safe_actor_clock {
 public:
  /// A timeout that outlives its actor finds a closed mailbox.
  void cancel_timeouts(caf::abstract_actor* /*ended*/) override {}

  /// The steady clock as of the kernel's next tick, a few milliseconds ahead at most. If it lagged, the
  /// timer's thread would spin until it caught up.
  time_point now() const noexcept override {
    static const auto tick = read(clock_getres);
    return time_point(read(clock_gettime) + tick);
  }

 private:
  static std::chrono::nanoseconds read(int (*function)(clockid_t, timespec*)) {
    timespec time{};
    function(CLOCK_MONOTONIC_COARSE, &time);
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
  }
};

class PlainJob final : public caf::resumable, public caf::ref_counted {
 public:
  explicit PlainJob(std::function<void()> work) : work_(std::move(work)) {}

  resume_result resume(caf::execution_unit* /*thread*/, size_t /*most*/) override {
    work_();
    return done;
  }
  void intrusive_ptr_add_ref_impl() override { ref(); }
  void intrusive_ptr_release_impl() override { deref(); }

 private:
  std::function<void()> work_;
};

class PoolScheduler final : public WakingWorkStealing::Pool, public ThreadPool {
 public:
  using coordinator::coordinator;

  uint32_t size() const override { return static_cast<uint32_t>(num_workers()); }
  bool has_waiting_work() const override { return places_->has_jobs(); }
  uint32_t idle() const override { return places_->idle(); }

  void run_last(std::function<void()> work) override {
    WakingWorkStealing::nearest_thread(this)->external_enqueue(new PlainJob(std::move(work)));
  }

 protected:
  void start() override {
    places_ = &data().places.emplace(size());
    timer_ = std::thread([this] { clock_.run_dispatch_loop(); });
    coordinator::start();
  }

  void stop() override {
    coordinator::stop();
    clock_.cancel_dispatch_loop();
    timer_.join();
  }

  QuietClock& clock() noexcept override { return clock_; }

 private:
  Places* places_ = nullptr;
  QuietClock clock_;
  std::thread timer_;
};

}  // namespace

void use_thread_pool(caf::actor_system_config& config, uint32_t threads) {
  config.set("scheduler.max-threads", threads);
  config.module_factories.emplace_back([](caf::actor_system& system) { return new PoolScheduler(system); });
}

ThreadPool& pool_of(caf::actor_system& system) {
  return static_cast<PoolScheduler&>(system.scheduler());
}

}  // namespace trainyard
