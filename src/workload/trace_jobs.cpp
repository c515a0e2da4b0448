#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "experiment/limits.hpp"
#include "experiment/wording.hpp"
#include "transformer/layout_check.hpp"
#include "workload/resample.hpp"
#include "workload/sources.hpp"
#include "workload/trace_layouts.hpp"

namespace trainyard {
namespace {

TraceOptions options_of(const TraceSettings& settings, const Field& field) {
  using Length = TraceSettings::Length;
  TraceOptions options;
  options.named_at = field.place();
  if (const auto& format = settings.format)
    options.format = format == "csv"     ? TraceFormat::csv
                     : format == "sacct" ? TraceFormat::sacct
                                         : TraceFormat::philly;
  if (const auto& length = settings.length)
    options.length = length == Length::iterations ? TraceLength::iterations
                     : length == Length::duration ? TraceLength::duration
                                                  : TraceLength::fixed;
  options.has_default_model = settings.default_model.has_value();
  options.columns = settings.columns;
  options.time_unit = settings.time_unit.value_or("");
  options.filter = settings.filter;
  options.submit_all_at_start = settings.submit_all_at_start;
  return options;
}

/// Turns a trace's rows into jobs.
class Replay {
 public:
  Replay(WorkloadDraft& draft, const TraceSettings& settings, Field field, const Trace& trace)
      : draft_(draft),
        settings_(settings),
        field_(std::move(field)),
        length_(trace.length),
        layouts_(draft.models, settings.layouts, field_["layouts"]) {
    if (settings.calibrate_on && length_ != TraceLength::duration)
      warn("calibrate_on", "this has no effect unless jobs fill their durations; set length: duration");
    if (settings.default_model && length_ == TraceLength::fixed)
      warn("default_model", "with length: fixed, a model is only a label");
    choose_models(trace.rows);
  }

  void add(const TraceRow& row) {
    const Choice& choice = choices_.at(row.model);
    Job job{.name = row.name,
            .group = settings_.group.value_or(row.group),
            .model = choice.model,
            .gpus = multiplied(row.gpus),
            .submit = settings_.submit_all_at_start ? Time() : row.submit,
            .recorded_wait = row.recorded_wait};
    const bool is_split = length_ != TraceLength::fixed && draft_.models.is_transformer(job.model);
    const LayoutSettings* layout = is_split ? layouts_.of(job.model, job.gpus, row.layout) : nullptr;
    if (!is_split && row.layout != RowLayout()) ++unsplit_;
    if (length_ != TraceLength::fixed) job.recipe = recipe_of(row, choice, job.gpus, layout);
    if (row.time_limit) job.time_limit = divided(*row.time_limit);
    if (length_ == TraceLength::fixed)
      job.duration = divided(row.duration);
    else
      job.iterations =
          divided(length_ == TraceLength::iterations ? row.iterations : iterations_of(row, job, layout));
    check_length(job, field_);
    if (const auto why = draft_.oracles.why_never_placed(job)) reject(job, row, *why);
    draft_.workload.jobs.push_back(std::move(job));
  }

  void finish() {
    for (const Field& entry : layouts_.unused())
      draft_.workload.warnings.push_back(
          entry.describe("no transformer job of the trace takes this layout; check its model and sizes"));
    if (unsplit_ > 0)
      warn("columns", fmt::format("the layouts of {} have no effect, since only a transformer is split",
                                  counted(unsplit_, "job")));
    if (rejected_ > rejections_named)
      warn("path", fmt::format("{} in all can never be placed; jobs.csv shows them as rejected",
                               counted(rejected_, "job")));
    if (uncalibrated_ > 0)
      warn("calibrate_on",
           fmt::format("that cluster is too small for {}, whose iterations were counted on the ideal network",
                       counted(uncalibrated_, "job")));
  }

 private:
  static constexpr uint64_t rejections_named = 5;

  struct Choice {
    std::string model;
    Field named_at;
  };

  void warn(std::string_view key, const std::string& message) {
    draft_.workload.warnings.push_back(field_[key].describe(message));
  }

  /// Decides once for each name in the trace, so that one error can list all the unknown ones.
  void choose_models(const std::vector<TraceRow>& rows) {
    for (const TraceRow& row : rows) choices_.try_emplace(row.model);
    std::vector<std::string> unknown;
    std::vector<std::string> defaulted;
    std::vector<std::string> passed_over;
    for (auto& [name, choice] : choices_) {
      const auto mapped = settings_.model_map.find(name);
      const bool is_mapped = mapped != settings_.model_map.end();
      if (length_ == TraceLength::fixed) {
        choice.model = is_mapped      ? mapped->second
                       : name.empty() ? settings_.default_model.value_or("")
                                      : name;
      } else if (is_mapped) {
        choice = choose(mapped->second, field_["model_map"][name]);
      } else if (is_known(name)) {
        choice = choose(name, field_["path"]);
      } else if (settings_.default_model) {
        choice = choose(*settings_.default_model, field_["default_model"]);
        if (draft_.models.find(name))
          passed_over.push_back(quote(name));
        else if (!name.empty())
          defaulted.push_back(quote(name));
      } else {
        unknown.push_back(name.empty() ? "(none)" : quote(name));
      }
    }
    if (!unknown.empty())
      field_.refuse(
          fmt::format("the trace has unknown models: {}; map them with model_map, give a default_model, or "
                      "set length: fixed. "
                      "The known ones are {}",
                      abridged(unknown), listed(draft_.models.names(), "and")));
    if (!defaulted.empty()) warn("default_model", "this runs for the unknown models " + abridged(defaulted));
    if (!passed_over.empty())
      warn("default_model", "this runs for " + abridged(passed_over) +
                                "; to train a built-in transformer instead, name it in layouts or model_map");
  }

  /// Few built-in transformers run without a layout, so a default model goes before one that has none.
  bool is_known(const std::string& name) const {
    const std::optional<std::string> model = draft_.models.find(name);
    if (!model) return false;
    if (!settings_.default_model || !draft_.models.is_built_in_shape(*model)) return true;
    return layouts_.names(*model) || draft_.models.find(*settings_.default_model) == model;
  }

  static std::string abridged(std::vector<std::string> names) {
    constexpr size_t most = 200;
    if (names.size() > most) {
      const size_t more = names.size() - most;
      names.resize(most);
      names.push_back(grouped(more) + " more");
    }
    return listed(names, "and");
  }

  Choice choose(const std::string& name, const Field& named_at) {
    return {draft_.models.resolve(name, named_at), named_at};
  }

  std::shared_ptr<const Recipe> recipe_of(const TraceRow& row, const Choice& choice, uint32_t gpus,
                                          const LayoutSettings* layout) {
    try {
      return draft_.models.recipe(choice.model, gpus, layout != nullptr ? field_["layouts"] : choice.named_at,
                                  layout);
    } catch (const LayoutError& error) {
      // Plain data parallelism always divides, so memory is the fault; the usual advice names keys of a job.
      const std::string why = layout != nullptr
                                  ? std::string("cannot run with its layout: ") + error.what()
                                  : "does not fit in a GPU's memory with plain data parallelism; "
                                    "split it with workload.trace.layouts";
      throw LayoutError({settings_.path.path, row.line},
                        fmt::format("the model {} on {} {}", quote(choice.model), counted(gpus, "GPU"), why));
    }
  }

  uint64_t iterations_of(const TraceRow& row, const Job& job, const LayoutSettings* layout) {
    std::optional<IterationPace> pace;
    if (settings_.calibrate_on) {
      pace = draft_.oracles.calibrated_pace(job.model, row.gpus, layout);
      if (!pace) ++uncalibrated_;
    }
    return (pace ? *pace : IterationPace::ideal(*job.recipe)).iterations_in(row.duration, field_);
  }

  uint32_t multiplied(uint32_t gpus) const {
    // In binary, 10 times 1.1 is a little over 11.
    const double product = std::ceil(gpus * settings_.gpu_multiplier * (1 - 1e-12));
    return static_cast<uint32_t>(std::clamp<double>(product, 1, UINT32_MAX));
  }

  uint64_t divided(uint64_t iterations) const {
    const double count = std::round(static_cast<double>(iterations) / settings_.iterations_divisor);
    return static_cast<uint64_t>(std::clamp<double>(count, 1, limits::iterations + 1));
  }

  Time divided(Time length) const {
    if (settings_.iterations_divisor == 1) return length;
    return std::max(length.scaled(1 / settings_.iterations_divisor), Time::ps(1));
  }

  void reject(Job& job, const TraceRow& row, const std::string& why) {
    job.rejected = true;
    if (++rejected_ <= rejections_named)
      draft_.workload.warnings.push_back(fmt::format("{}: the job {}is rejected: {}",
                                                     Place{settings_.path.path, row.line}.describe(),
                                                     job.name.empty() ? "" : quote(job.name) + " ", why));
  }

  WorkloadDraft& draft_;
  const TraceSettings& settings_;
  Field field_;
  TraceLength length_;
  TraceLayouts layouts_;
  std::map<std::string, Choice> choices_;  ///< By the model's name in the trace.
  uint64_t rejected_ = 0;
  uint64_t uncalibrated_ = 0;
  uint64_t unsplit_ = 0;
};

}  // namespace

void add_trace_jobs(WorkloadDraft& draft, const TraceSettings& settings) {
  const Field field = draft.experiment.written["workload.trace"];
  const FilePath& file = settings.path;
  constexpr size_t max_lines = max_trace_jobs + 1;
  Trace trace = read_trace(draft.files.read(file.path, file.named_at, max_trace_bytes, max_lines), file.path,
                           options_of(settings, field));
  const uint64_t jobs_read = trace.rows.size();
  trace.rows.resize(std::min(jobs_read, settings.max_jobs.value_or(jobs_read)));
  const uint64_t jobs_used = trace.rows.size();
  if (settings.resample) trace.rows = resampled(trace.rows, settings, draft.experiment.settings.seed, field);
  for (const std::string& warning : trace.report.warnings)
    draft.workload.warnings.push_back(fmt::format("{}: {}", file.path, warning));

  Replay replay(draft, settings, field, trace);
  draft.workload.jobs.reserve(draft.workload.jobs.size() + trace.rows.size());
  for (const TraceRow& row : trace.rows) replay.add(row);
  replay.finish();
  draft.workload.trace = TraceAccount{std::move(trace.report), trace.length, jobs_read, jobs_used};
}

}  // namespace trainyard
