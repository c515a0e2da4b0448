#include <fmt/core.h>

#include <cmath>
#include <filesystem>

#include "cli/log.hpp"
#include "cli/text.hpp"
#include "cli/tuning_commands.hpp"
#include "experiment/wording.hpp"
#include "results/output_file.hpp"
#include "tuning/calibrate.hpp"

namespace trainyard {
namespace {

/// A run that the fit misses by more than this share is pointed out.
constexpr double suspect_error = 0.2;

std::vector<MeasuredRun> load_measured_runs(const CalibrateFlags& flags, const Extensions& extensions,
                                            std::vector<std::string>& labels) {
  std::vector<MeasuredRun> runs;
  InputFiles files;
  for (auto path = flags.paths.begin(); path != flags.paths.end(); ++path) {
    const auto is_same = [&](const std::string& other) {
      std::error_code is_absent;
      return std::filesystem::equivalent(*path, other, is_absent);
    };
    if (std::any_of(flags.paths.begin(), path, is_same))
      throw InputError({*path},
                       "this experiment is given twice, which would hide the fit's error; name it once");
    const size_t before = runs.size();
    for (const std::string& warning :
         add_measured_runs(runs, load_unswept({*path, flags.assignments}, files), extensions, files))
      log_warning(warning);
    for (size_t run = before; run < runs.size(); ++run)
      labels.push_back((flags.paths.size() > 1 ? *path + ": " : "") + runs[run].job.name());
  }
  return runs;
}

/// The mean sizes of the runs' relative errors.
struct MeanErrors {
  double before = 0;
  double after = 0;
  std::optional<double> left_out;
};

MeanErrors mean_errors(const std::vector<MeasuredRun>& runs, const CalibrationResult& result) {
  MeanErrors means;
  for (size_t run = 0; run < runs.size(); ++run) {
    const auto part = [&](double time) {
      return std::abs(time / runs[run].measured - 1) / static_cast<double>(runs.size());
    };
    const CalibrationResult::Times& times = result.times[run];
    means.before += part(times.before);
    means.after += part(times.after);
    if (times.left_out) means.left_out = means.left_out.value_or(0) + part(*times.left_out);
  }
  return means;
}

Rows error_rows(const std::vector<MeasuredRun>& runs, const std::vector<std::string>& labels,
                const CalibrationResult& result) {
  Rows rows = {{"run", "measured", "before", "after", "left out"}};
  for (size_t run = 0; run < runs.size(); ++run) {
    const auto error = [&](std::optional<double> time) {
      return time ? fmt::format("{:+.1f}%", 100 * (*time / runs[run].measured - 1)) : "-";
    };
    const CalibrationResult::Times& times = result.times[run];
    rows.push_back({labels[run], readable_seconds(runs[run].measured), error(times.before),
                    error(times.after), error(times.left_out)});
  }
  const MeanErrors means = mean_errors(runs, result);
  rows.push_back({"mean error", "", readable_share(means.before), readable_share(means.after),
                  readable_share(means.left_out)});
  return rows;
}

Rows constant_rows(const LoneTransformer& first, const ConstantValues& fitted) {
  Rows rows = {{"constant", "before", "after"}};
  for (const Constant& constant : constants()) {
    const auto value = fitted.find(constant.name);
    rows.push_back({constant.name, constant.text(constant.get(first.settings(), first.gpu())),
                    value == fitted.end() ? "kept: no run depends on it" : constant.text(value->second)});
  }
  return rows;
}

void warn_of_misses(const std::vector<MeasuredRun>& runs, const CalibrationResult& result) {
  for (size_t run = 0; run < runs.size(); ++run)
    if (const double after = result.times[run].after;
        std::abs(after / runs[run].measured - 1) > suspect_error)
      log_warning(runs[run].job.field()["measured_iteration"].describe(fmt::format(
          "the fit gives {}, far from this; check the time's unit, and the job's batch and layout",
          readable_seconds(after))));
}

}  // namespace

void calibrate_command(const CalibrateFlags& flags, const Extensions& extensions) {
  check_out_file(flags.out, "calibration", looks_like_calibration);
  std::vector<std::string> labels;
  const std::vector<MeasuredRun> runs = load_measured_runs(flags, extensions, labels);
  const CalibrationResult result = [&] {
    TaskPool pool = watched_threads(flags.threads);
    return calibrate(runs, pool);
  }();
  const MeanErrors means = mean_errors(runs, result);
  write_atomically(
      flags.out,
      calibration_yaml(
          result.calibration,
          fmt::format(
              "Mean error: {} before, {} after{}.", readable_share(means.before), readable_share(means.after),
              means.left_out ? ", " + readable_share(means.left_out) + " with each run left out" : "")));

  warn_of_misses(runs, result);
  fmt::print("Fitted the GPU {} to {}.\n\n", printable(result.calibration.gpu), counted(runs.size(), "run"));
  print_table(constant_rows(runs.front().job, result.calibration.constants));
  fmt::print("\nErrors of the simulated iteration times\n");
  print_table(error_rows(runs, labels, result));
  fmt::print("\n{}\nWrote {}; name it in cluster.calibration to use it.\n",
             means.left_out ? "'left out' is the error of a fit to the other runs: expect that on new ones."
                            : "One run cannot show the error on others; measure a few more layouts.",
             printable(flags.out));
}

}  // namespace trainyard
