#include <fmt/core.h>

#include <algorithm>

#include "cli/log.hpp"
#include "cli/print_layouts.hpp"
#include "cli/text.hpp"
#include "cli/tuning_commands.hpp"
#include "experiment/wording.hpp"
#include "results/output_file.hpp"
#include "session/calibration.hpp"
#include "session/prepare.hpp"
#include "tuning/layout_space.hpp"

namespace trainyard {
namespace {

/// The position in `workload.jobs` of the job that `wanted` names, or else of the only transformer.
size_t chosen_job(const Experiment& experiment, const Models& models,
                  const std::optional<std::string>& wanted) {
  const Field list = experiment.written["workload.jobs"];
  const std::vector<std::string> names = listed_job_names(experiment);
  std::vector<std::string> transformers;
  size_t last = 0;
  for (size_t index = 0; index < names.size(); ++index) {
    const bool is_transformer = trains_transformer(experiment, models, index);
    if (names[index] == wanted) {
      if (!is_transformer)
        list.item(index).refuse(
            "this job trains no transformer, so it has no layouts; give --job one that does");
      return index;
    }
    if (!is_transformer) continue;
    transformers.push_back(names[index]);
    last = index;
  }
  if (transformers.empty())
    list.refuse(
        "no listed job trains a transformer; add one, such as {model: llama3_70b, gpus: 512, "
        "global_batch: 512, iterations: 1}");
  if (wanted) throw InputError({"--job"}, unknown_choice("job", *wanted, transformers));
  if (transformers.size() > 1)
    list.refuse(fmt::format("{} jobs train a transformer; choose one, as with --job {}",
                            grouped(transformers.size()), transformers.front()));
  return last;
}

}  // namespace

void layouts_command(const LayoutsFlags& flags, const Extensions& extensions) {
  if (flags.out) check_out_file(*flags.out, "table of layouts", looks_like_layouts_csv);
  InputFiles files;
  Experiment experiment = load_unswept(flags.experiment, files);
  for (const std::string& warning : apply_calibration(experiment, files)) log_warning(warning);
  Scenario cluster = empty_scenario(experiment, extensions);
  const Models models(experiment, files);
  for (const std::string& warning : models.warnings()) log_warning(warning);
  const LoneTransformer job(experiment, models, std::move(cluster),
                            chosen_job(experiment, models, flags.job));
  if (!job.written().layout.global_batch)
    log_warning(job.field().describe(fmt::format(
        "the job has no global_batch, so every layout gets {}; the best one depends on it, so add "
        "your own",
        counted(kept_settings(job).global_batch.value_or(1), "sequence"))));

  const LayoutRanking ranking = [&] {
    TaskPool pool = watched_threads(flags.threads);
    return search_layouts(job, flags.top, pool);
  }();
  if (flags.out) write_atomically(*flags.out, layouts_csv(job, ranking));
  print_layouts(job, ranking, flags.top);
  if (flags.out) fmt::print("\nWrote {}.\n", printable(*flags.out));
}

}  // namespace trainyard
