#include "session/recorded_cluster.hpp"

#include "dispatch/dispatcher.hpp"
#include "experiment/document.hpp"
#include "experiment/yaml.hpp"
#include "session/calibration.hpp"
#include "session/prepare.hpp"

namespace trainyard {
namespace {

Experiment load_cluster(const Experiment& replay, const FilePath& file, InputFiles& files) {
  const Value document = load_document(file.path, files, file.named_at).without("workload").without("sweep");
  Experiment experiment = interpret(
      merged(document, parse_yaml("workload: {jobs: [{gpus: 1, duration: 1s}]}", {file.path}, false)));
  apply_calibration(experiment, files);
  experiment.models.insert(replay.models.begin(), replay.models.end());
  experiment.settings.dispatch = {};
  experiment.settings.training = {.jitter = 0};
  return experiment;
}

}  // namespace

RecordedCluster::RecordedCluster(const Experiment& replay, const Extensions& extensions, const FilePath& file,
                                 InputFiles& files)
    : named_at_(replay.written["workload.trace.calibrate_on"]),
      experiment_(load_cluster(replay, file, files)),
      models_(experiment_, files),
      scenario_(empty_scenario(experiment_, extensions)) {}

std::optional<IterationPace> RecordedCluster::pace(const std::string& model, uint32_t gpus,
                                                   const LayoutSettings* layout, ActorRuntime& runtime,
                                                   const std::atomic<bool>* stop) {
  const auto [entry, is_new] = known_.try_emplace({model, gpus, layout});
  if (!is_new) return entry->second;
  scenario_.jobs = {{.name = model,
                     .model = model,
                     .recipe = models_.recipe(model, gpus, named_at_, layout),
                     .gpus = gpus}};
  if (why_never_placed(scenario_.jobs[0], scenario_.settings)) return {};
  const auto time_of = [&](uint64_t iterations) {
    scenario_.jobs[0].iterations = iterations;
    return simulate(runtime, scenario_, {.stop = stop}).jobs[0].finish;
  };
  // The first iteration waits for no updates, so the period is taken after it.
  const Time two = time_of(2);
  const Time period = (time_of(4) - two) / 2;
  return entry->second = IterationPace{two - period, period};
}

}  // namespace trainyard
