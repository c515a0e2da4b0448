#include "sweep/point_runner.hpp"

#include "experiment/yaml.hpp"
#include "session/run.hpp"

namespace trainyard {

void run_point(ActorRuntime& runtime, const Extensions& extensions, const PointTask& task,
               const std::filesystem::path& folder, const std::atomic<bool>* stop) {
  InputFiles files(*task.files);
  const Value document = task.document ? *task.document : parse_yaml(task.experiment, {task.name, "/"});
  const PreparedRun run = prepare(interpret(document), extensions, files, runtime, stop);
  const ResultFolder results(folder, task.experiment, false, InputFiles());
  run_into(results, run, runtime, {.threads = task.threads, .stop = stop}, {task.name, !task.document});
}

}  // namespace trainyard
