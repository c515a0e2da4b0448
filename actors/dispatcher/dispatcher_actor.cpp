#include <caf/send.hpp>
#include <caf/typed_event_based_actor.hpp>
#include <utility>

#include "actors/dispatcher/island_coordinator.hpp"
#include "actors/dispatcher/prediction_coordinator.hpp"
#include "actors/dispatcher/run_actors.hpp"
#include "actors/runtime.hpp"
#include "core/stopwatch.hpp"

namespace trainyard {
namespace {

constexpr double seconds_between_updates = 0.1;

/// The recorder may keep this many records that it cannot pass on yet, besides two reports from each island.
constexpr uint64_t most_records_kept = 32 * records_per_report;
constexpr uint32_t most_batches_on_their_way = 4;

class DispatcherSink final : public ReportSink {
 public:
  DispatcherSink(std::shared_ptr<Run> run, DispatcherActor dispatcher)
      : run_(std::move(run)), dispatcher_(std::move(dispatcher)) {}

  void send(Report report) override { caf::anon_send(dispatcher_, InProcess<Report>{std::move(report)}); }
  void send(Heartbeat heartbeat) override {
    caf::anon_send(dispatcher_, InProcess<Heartbeat>{std::move(heartbeat)});
  }
  void fail(std::exception_ptr error) override {
    caf::anon_send(dispatcher_, InProcess<std::exception_ptr>{std::move(error)});
  }

 private:
  std::shared_ptr<Run> run_;
  DispatcherActor dispatcher_;
};

/// Drives the coordinator, and feeds the recorder no faster than that can write.
class ClusterDispatcher final : public DispatcherActor::base {
 public:
  ClusterDispatcher(caf::actor_config& config, std::shared_ptr<Run> run, HostFactory make_host)
      : DispatcherActor::base(config),
        run_(std::move(run)),
        make_host_(std::move(make_host)),
        clock_(run_->tasks),
        wall_log_(run_->wall_clock) {}

 private:
  behavior_type make_behavior() override {
    return {
        [this](InProcess<Report>& report) { handle([&] { islands_->receive(std::move(report.content)); }); },
        [this](const InProcess<Recorded>& recorded) { handle([&] { note(recorded.content); }); },
        [this](const InProcess<Heartbeat>& heartbeat) { handle([&] { note(heartbeat.content); }); },
        [this](const InProcess<Wake>&) { handle([&] { gave_way_ = false; }); },
        [this](const InProcess<std::exception_ptr>& error) {
          handle([&] { std::rethrow_exception(error.content); });
        },
    };
  }

  template <class Handler>
  void handle(Handler handler) {
    if (!run_) return;
    const double began = wall_log_.begin();
    clock_.resume();
    bool over = true;
    try {
      if (!coordinator_) begin();
      handler();
      over = work();
      wall_log_.add(began, ActorKind::dispatcher, 0, 0, WallSpan::Activity::message);
      over ? write_outcome() : clock_.pause();
    } catch (...) {
      run_->error = std::current_exception();
      over = true;
    }
    if (over) end();
  }

  void begin() {
    const HostFactory make_host = std::exchange(make_host_, nullptr);
    const bool observed = !run_->options.observers.empty();
    if (observed) recorder_ = spawn_recorder(run_);
    if (run_->scenario.settings.training.predicts()) {
      coordinator_ = std::make_unique<PredictionCoordinator>(*run_, records_);
      return;
    }
    host_ = make_host(std::make_shared<DispatcherSink>(run_, DispatcherActor(this)));
    auto islands = std::make_unique<IslandCoordinator>(run_->scenario, run_->interests, observed, *host_,
                                                       records_, clock_);
    islands_ = islands.get();
    coordinator_ = std::move(islands);
  }

  bool islands_make_records() const { return islands_ != nullptr && run_->interests.in_islands(); }

  /// True once the run is over.
  bool work() {
    constexpr uint32_t steps_between_looks = 256;
    const Stopwatch slice;
    for (uint32_t steps = 1; may_advance() && coordinator_->advance(); ++steps) {
      if (records_.gathered() >= records_per_report) send_records();
      if (steps % steps_between_looks == 0 && slice.seconds() > ThreadPool::slice_seconds) give_way();
    }
    if (coordinator_->done()) {
      if (recorder_ && sent_watermark_ != Time::never()) send_records();
      return batches_ == 0;
    }
    if (islands_make_records()) regulate_records();
    if (since_update_.seconds() > seconds_between_updates) update_watchers();
    return false;
  }

  bool may_advance() const {
    const bool outruns_records = recorder_is_full() && sent_watermark_ < coordinator_->now();
    return !gave_way_ && batches_ < most_batches_on_their_way && !outruns_records;
  }

  bool recorder_is_full() const {
    return islands_make_records() &&
           records_kept_ > most_records_kept + 2 * records_per_report * islands_->islands();
  }

  void give_way() {
    gave_way_ = true;
    pool_of(system()).run_last([self = DispatcherActor(this)] { caf::anon_send(self, InProcess<Wake>{}); });
  }

  void send_records() { send_records(coordinator_->watermark()); }

  void send_records(Time watermark) {
    records_kept_ += records_.gathered();
    sent_watermark_ = watermark;
    ++batches_;
    anon_send(recorder_, InProcess<RecordRequest>{{records_.take(sent_watermark_), this, clock_.mark()}});
  }

  /// While the recorder keeps too much, only the islands that hold it up may go on.
  void regulate_records() {
    if (records_.gathered() >= records_per_report) send_records();
    if (!recorder_is_full()) return islands_->give_credit(true);
    if (batches_ > 0) return;
    coordinator_->watermark() > sent_watermark_ ? send_records() : islands_->give_credit(false);
  }

  /// Live monitors and the progress bar.
  void update_watchers() {
    since_update_ = {};
    if (islands_make_records()) islands_->grant_idle_islands();
    if (recorder_ && batches_ == 0) send_records();
    if (!run_->options.on_progress) return;
    const JobTable& jobs = coordinator_->jobs();
    run_->options.on_progress(
        {std::max(coordinator_->now(), latest_heartbeat_), jobs.share_done(), jobs.finished_jobs()});
  }

  void note(const Recorded& recorded) {
    --batches_;
    records_kept_ -= recorded.size;
    recorder_seconds_ += recorded.work_seconds;
    if (coordinator_->done() && batches_ == 0) clock_.wait_for(recorded.cause);
  }

  void note(const Heartbeat& heartbeat) {
    latest_heartbeat_ = std::max(latest_heartbeat_, heartbeat.now);
    for (const auto& [job, iterations] : heartbeat.jobs) coordinator_->jobs().note_progress(job, iterations);
  }

  void write_outcome() {
    run_->outcome = coordinator_->take_outcome();
    if (islands_ != nullptr) run_->wall_spans = islands_->take_wall_spans();
    wall_log_.move_to(run_->wall_spans);
    EngineStatistics& engine = run_->outcome.engine;
    engine.critical_path_seconds = static_cast<double>(clock_.mark().path_ns) / 1e9;
    engine.work_seconds += clock_.take_seconds() + recorder_seconds_;
  }

  void end() {
    if (host_) host_->close();
    if (run_->error && coordinator_ && recorder_) {
      // Logs are most wanted when something has gone wrong. The recorder reads the jobs' records for them.
      send_records(std::max(coordinator_->watermark(), coordinator_->now() + Time::ps(1)));
      if (run_->outcome.jobs.empty()) run_->outcome.jobs = coordinator_->jobs().take_records();
    }
    islands_ = nullptr;
    coordinator_.reset();
    host_.reset();
    recorder_ = nullptr;
    run_.reset();
  }

  std::shared_ptr<Run> run_;  ///< Null once it has ended.
  HostFactory make_host_;
  std::shared_ptr<IslandHost> host_;
  RecorderActor recorder_;  ///< Only if there are observers.
  TaskClock clock_;
  WallLog wall_log_;
  RecordFeed records_;
  std::unique_ptr<Coordinator> coordinator_;
  IslandCoordinator* islands_ = nullptr;  ///< The same, unless the run is predicted.
  bool gave_way_ = false;

  uint32_t batches_ = 0;       ///< That the recorder has not answered.
  uint64_t records_kept_ = 0;  ///< The size of those sent and not passed on.
  Time sent_watermark_;
  double recorder_seconds_ = 0;
  Stopwatch since_update_;
  Time latest_heartbeat_;
};

}  // namespace

DispatcherActor spawn_dispatcher(std::shared_ptr<Run> run, HostFactory make_host) {
  caf::actor_system& system = run->runtime.system().system;
  return spawn_quietly<ClusterDispatcher>(system, std::move(run), std::move(make_host));
}

}  // namespace trainyard
