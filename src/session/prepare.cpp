#include "session/prepare.hpp"

#include "collectives/plan_limits.hpp"
#include "dispatch/dispatcher.hpp"
#include "monitors/run_monitors.hpp"
#include "session/calibration.hpp"
#include "session/choices.hpp"
#include "session/warnings.hpp"

namespace trainyard {

bool PreparedRun::repeats_jobs_alone() const {
  constexpr double cheap_packet_hops = 10e6;
  constexpr double cheap_seconds = 10;
  if (scenario.settings.training.predicts()) return false;
  if (experiment.output.solo != Solo::when_cheap) return experiment.output.solo == Solo::always;
  return estimate.packet_hops < cheap_packet_hops && estimate.seconds < cheap_seconds;
}

Scenario empty_scenario(const Experiment& experiment, const Extensions& extensions) {
  check_choices(experiment, extensions);
  try {
    return {experiment.settings, make_topology(experiment.settings), {}, &extensions};
  } catch (const TopologyError& error) {
    experiment.written[error.key].refuse(error.what());
  }
}

PreparedRun prepare(Experiment experiment, const Extensions& extensions, InputFiles& files,
                    ActorRuntime& runtime, const std::atomic<bool>* stop) {
  Scenario scenario = empty_scenario(experiment, extensions);
  WorkloadOracles oracles{
      [&](const Job& job) { return why_never_placed(job, scenario.settings, &extensions); }};
  std::optional<Calibration> calibration;
  if (const auto& trace = experiment.workload.trace; trace && trace->calibrate_on) {
    calibration.emplace(experiment, extensions, *trace->calibrate_on, files);
    oracles.calibrated_pace = [&](const std::string& model, uint32_t gpus, const LayoutSettings* layout) {
      return calibration->pace(model, gpus, layout, runtime, stop);
    };
  }
  Workload workload = build_workload(experiment, files, oracles);
  calibration.reset();
  scenario.jobs = std::move(workload.jobs);

  PreparedRun run{std::move(experiment),
                  std::move(scenario),
                  std::move(workload.trace),
                  {},
                  std::move(workload.warnings)};
  check_monitors(run.experiment.monitors, run.scenario, run.experiment.written);
  try {
    run.estimate = estimate_work(run.scenario);
  } catch (const PlanTooLarge& error) {
    run.experiment.written["workload"].refuse(error.what());
  }
  add_warnings(run);
  return run;
}

}  // namespace trainyard
