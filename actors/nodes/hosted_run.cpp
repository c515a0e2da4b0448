#include "actors/nodes/hosted_run.hpp"

#include <algorithm>
#include <utility>

#include "actors/nodes/errors.hpp"
#include "actors/nodes/order_check.hpp"
#include "actors/runtime.hpp"

namespace trainyard::nodes {

/// Gathers what the islands send, so that what is ready travels together.
class HostedRun::Outbox final : public ReportSink {
 public:
  Outbox(const ThreadPool& pool, std::function<void()> wake) : pool_(pool), wake_(std::move(wake)) {}

  void send(Report report) override {
    size_t records = 0;
    for (const IslandRecord& record : report.records) records += size_of(record);
    add(std::move(report), records);
  }

  void send(Heartbeat heartbeat) override { add(std::move(heartbeat)); }
  void fail(std::exception_ptr error) override { add(failure_of(error)); }

  void add(ReportBatch::Item item, size_t records = 0) {
    std::unique_lock lock(mutex_);
    const bool first = batches_.empty();
    if (first || batch_size_ >= longest_batch) {
      batches_.emplace_back();
      batch_size_ = 0;
    }
    batches_.back().items.push_back(std::move(item));
    batch_size_ += 1 + records;
    const bool more_to_come = more_to_come_ = pool_.has_waiting_work();
    lock.unlock();
    if (first) wake_();
    if (!more_to_come) all_in_.notify_one();
  }

  /// Waits a moment while more islands queue for a thread: every message wakes several threads on its way.
  std::vector<ReportBatch> take() {
    std::unique_lock lock(mutex_);
    all_in_.wait_for(lock, std::chrono::milliseconds(10), [this] { return !more_to_come_; });
    more_to_come_ = false;
    return std::exchange(batches_, {});
  }

 private:
  /// In items and records. CAF takes a peer for lost while one message is on its way for too long.
  static constexpr size_t longest_batch = records_per_report;

  const ThreadPool& pool_;
  std::function<void()> wake_;
  std::mutex mutex_;
  std::condition_variable all_in_;
  bool more_to_come_ = false;
  std::vector<ReportBatch> batches_;
  size_t batch_size_ = 0;  ///< Of the last.
};

HostedRun::HostedRun(ActorRuntime& runtime, CorePool& cores, std::shared_ptr<const Scenario> scenario,
                     const IslandOptions& options, const Stopwatch& since, std::function<void()> wake)
    : runtime_(runtime),
      cores_(cores),
      scenario_(std::move(scenario)),
      options_(options),
      since_(since),
      outbox_(std::make_shared<Outbox>(pool_of(runtime.system().system), std::move(wake))) {
  check_options(options);
}

HostedRun::~HostedRun() {
  if (host_) host_->close();
  cores_.release(cores_taken_);
}

LocalIslandHost& HostedRun::host() {
  if (host_) return *host_;
  // A run does not wait for cores: two that each held some nodes would wait for ever.
  cores_taken_ = cores_.take_spare(UINT32_MAX);
  options_.threads = std::clamp(cores_taken_, 1U, usable_cores());
  options_.elapsed_ns += static_cast<uint64_t>(since_.seconds() * 1e9);
  host_ = host_islands(runtime_, scenario_, options_, outbox_);
  return *host_;
}

void HostedRun::obey(Orders orders) {
  check_orders(orders, *scenario_);
  host().send(std::move(orders));
}

void HostedRun::obey(Credit credit) {
  host().send(credit);
}

void HostedRun::obey(Drop drop) {
  host().drop(std::move(drop.founders));
  outbox_->add(Dropped{});
}

std::vector<ReportBatch> HostedRun::take_news() {
  return outbox_->take();
}

}  // namespace trainyard::nodes
