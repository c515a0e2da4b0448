#include "monitors/run_monitors.hpp"

#include <fmt/core.h>

#include <future>

#include "core/errors.hpp"
#include "monitors/logging/event_log.hpp"
#include "monitors/metrics/file_sinks.hpp"
#include "monitors/metrics/relay.hpp"
#include "monitors/metrics/sampler.hpp"
#include "monitors/metrics/trackers.hpp"
#include "monitors/profile/profiler.hpp"
#include "monitors/statistics/evaluation.hpp"
#include "monitors/statistics/worker_metrics.hpp"

namespace trainyard {
namespace {

bool wants_trackers(const MonitorSettings& settings) {
  return settings.wandb.enabled || settings.comet.enabled;
}

bool wants_metrics(const MonitorSettings& settings) {
  return settings.tensorboard.enabled || settings.csv_monitor.enabled || wants_trackers(settings);
}

/// The sinks of one run, behind their one writer.
struct Monitors {
  Monitors(const MonitorSettings& settings, const MonitoredRun& run, Loggers& loggers) {
    const auto folder_of = [&](const FileMonitorSettings& block) {
      return std::filesystem::absolute(std::filesystem::path(block.output_path) / block.job_name / run.point /
                                       ".");
    };
    std::vector<std::shared_ptr<MetricSink>> sinks;
    if (run.relay) {
      sinks.push_back(Relay(run.folder).sink());
    } else {
      if (settings.tensorboard.enabled)
        sinks.push_back(tensorboard_sink(folder_of(settings.tensorboard).lexically_normal()));
      if (settings.csv_monitor.enabled)
        sinks.push_back(csv_sink(folder_of(settings.csv_monitor).lexically_normal()));
      if (wants_trackers(settings))
        sinks.push_back(trackers = std::make_shared<Trackers>(settings, run.experiment, run.point, loggers));
    }
    writer.emplace(std::move(sinks), loggers);
  }

  std::shared_ptr<Trackers> trackers;
  std::optional<MetricWriter> writer;
};

void write_profile(const Profile& profile, const ProfileSettings& settings,
                   const std::filesystem::path& folder, Loggers& loggers) {
  auto trace = std::async(std::launch::async, [&] { write_trace_json(profile, folder / "trace.json"); });
  write_prof_files(profile, settings, folder / "profiles");
  trace.get();
  if (profile.truncated)
    loggers.warn(
        fmt::format("the profile stops at its limit of {} spans; raise profile.max_spans, or narrow it "
                    "with profile.jobs, ranks, from and to",
                    settings.max_spans));
}

}  // namespace

struct RunMonitors::Parts {
  MonitorSettings settings;
  const Scenario& scenario;
  MonitoredRun run;
  Loggers loggers{settings.logging, run.point, run.relay ? Relay(run.folder).log() : std::filesystem::path()};
  std::optional<Profiler> profiler;
  std::optional<EventLog> event_log;
  std::optional<WorkerMetrics> workers;
  std::optional<Monitors> monitors;
  std::optional<Sampler> sampler;
  std::vector<Observer*> observers;
  NamedValues summary;
};

void preflight_monitors(const MonitorSettings& settings, bool is_sweep) {
  if (is_sweep && settings.comet.enabled && settings.comet.experiment_key)
    throw InputError(
        {}, "comet.experiment_key names one experiment, and each run of a sweep has its own; remove it");
  check_tracker_sdks(settings);
}

void check_monitors(const MonitorSettings& settings, const Scenario& scenario, const Field& written) {
  if (settings.profile.enabled) profiled_jobs(settings.profile, scenario, written["profile.jobs"]);
}

RunMonitors::RunMonitors(const MonitorSettings& settings, const Scenario& scenario, const MonitoredRun& run)
    : parts_(new Parts{settings, scenario, run}) {
  Parts& parts = *parts_;
  std::vector<Observer*>& observers = parts.observers;
  if (settings.profile.enabled) observers.push_back(&parts.profiler.emplace(settings.profile, scenario));
  if (parts.loggers.shows(LogLevel::info))
    observers.push_back(&parts.event_log.emplace(settings.logging, scenario, parts.loggers));
  if (settings.statistics.enabled) observers.push_back(&parts.workers.emplace(scenario));
  if (wants_metrics(settings))
    observers.push_back(
        &parts.sampler.emplace(scenario, *parts.monitors.emplace(settings, run, parts.loggers).writer));
}

RunMonitors::~RunMonitors() = default;

const std::vector<Observer*>& RunMonitors::observers() const {
  return parts_->observers;
}

Loggers& RunMonitors::loggers() {
  return parts_->loggers;
}

void RunMonitors::finish(const Outcome& outcome, const Summary& figures) {
  Parts& parts = *parts_;
  NamedValues summary = named_values(figures.figures);
  const std::filesystem::path& folder = parts.run.folder;
  if (parts.profiler) write_profile(parts.profiler->take(), parts.settings.profile, folder, parts.loggers);
  if (parts.workers) {
    const auto add = [&](const NamedValues& more) {
      summary.insert(summary.end(), more.begin(), more.end());
    };
    add(parts.workers->write(outcome, folder / "system_metrics.log"));
    add(write_evaluation(parts.scenario, outcome, parts.settings.statistics, folder, parts.loggers));
  }
  if (parts.monitors) parts.monitors->writer.reset();
  if (parts.monitors && parts.run.relay) Relay(folder).save_summary(summary);
  parts.summary = std::move(summary);
}

void RunMonitors::close(const std::atomic<bool>* stop) {
  if (parts_->monitors && parts_->monitors->trackers)
    parts_->monitors->trackers->close(parts_->summary, stop);
}

void deliver_relayed(const MonitorSettings& settings, const MonitoredRun& run,
                     const std::atomic<bool>* stop) {
  const Relay relay(run.folder);
  Loggers loggers(settings.logging, run.point);
  loggers.replay(relay.log());
  if (wants_metrics(settings)) {
    Monitors monitors(settings, {run.folder, run.experiment, run.point}, loggers);
    relay.replay_samples(*monitors.writer);
    monitors.writer.reset();
    if (monitors.trackers) monitors.trackers->close(relay.summary(), stop);
  }
  relay.remove();
}

}  // namespace trainyard
