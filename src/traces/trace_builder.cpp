#include "traces/trace_builder.hpp"

#include <absl/strings/match.h>
#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

namespace trainyard {
namespace {

constexpr Time year = Time::s(31'557'600);
constexpr int max_job_years = 10;
constexpr int max_trace_years = 30;

double in_days(Time time) {
  return time.seconds() / 86'400;
}

}  // namespace

TraceLength TraceBuilder::choose_length(bool has_model, bool has_iterations) {
  TraceLength by_default = TraceLength::fixed;
  if (has_model || options_.has_default_model)
    by_default = has_iterations ? TraceLength::iterations : TraceLength::duration;
  return trace_.length = options_.length.value_or(by_default);
}

bool TraceBuilder::filter_keeps(const std::string& key, const std::string& value) {
  for (const std::string& wanted : options_.filter.at(key)) {
    // Slurm writes "CANCELLED by 1234".
    if (!absl::EqualsIgnoreCase(value, wanted) && !absl::StartsWithIgnoreCase(value, wanted + " by "))
      continue;
    matched_filter_values_.insert(&wanted);
    return true;
  }
  return false;
}

void TraceBuilder::add(TraceRow row, const std::string& partition, const std::string& gpu_type) {
  if (trace_.rows.size() == max_trace_jobs)
    throw InputError({file_, row.line},
                     fmt::format("the trace has more than the limit of {} jobs; split it or use `filter`",
                                 max_trace_jobs));
  if (!partition.empty()) ++partitions_[partition];
  if (!gpu_type.empty()) ++gpu_types_[gpu_type];
  trace_.rows.push_back(std::move(row));
}

void TraceBuilder::refuse_empty() const {
  const TraceReport& report = trace_.report;
  std::string reasons;
  for (const auto& [reason, jobs] : report.skipped) reasons += fmt::format("; {}: {}", reason, jobs);
  if (report.filtered_out > 0) reasons += fmt::format("; left out by `filter`: {}", report.filtered_out);
  if (reasons.empty()) throw InputError({file_}, "the trace has no jobs; export a period that has some");
  throw InputError({file_},
                   fmt::format("no job of the trace can be run ({}); check `length`, `columns` and `filter`",
                               reasons.substr(2)));
}

void TraceBuilder::check_time_scale(BareTimes bare) {
  const TraceRow& first = trace_.rows.front();
  const TraceRow& last = trace_.rows.back();
  const TraceRow& longest = *std::ranges::max_element(trace_.rows, {}, &TraceRow::duration);
  const auto advice = [&](bool numbers) -> std::string {
    if (!numbers)
      return "check the times, and leave an unknown one empty instead of a date such as 1970-01-01";
    return fmt::format("if its numbers are not in {}, set workload.trace.time_unit, such as `time_unit: ms`",
                       options_.time_unit.empty() ? "seconds" : options_.time_unit);
  };
  if (last.submit > year * max_trace_years)
    throw InputError(
        {file_, last.line},
        fmt::format(
            "this job is submitted {:.0f} days after the first{}, which is past the limit of {} years; {}",
            in_days(last.submit), first.line > 0 ? fmt::format(" (line {})", first.line) : "",
            max_trace_years, advice(bare.submissions)));
  if (longest.duration > year * max_job_years)
    throw InputError({file_, longest.line},
                     fmt::format("this job runs for {:.0f} days, which is past the limit of {} years; {}",
                                 in_days(longest.duration), max_job_years, advice(bare.lengths)));
  if (longest.duration > year && options_.time_unit.empty())
    report().warnings.push_back(fmt::format("the trace has a job of {:.0f} days; {}",
                                            in_days(longest.duration), advice(bare.lengths)));
}

void TraceBuilder::warn_of_mixture(const std::map<std::string, uint64_t>& jobs_by_kind, const char* kinds,
                                   const std::string& key) {
  constexpr size_t max_listed = 8;
  if (jobs_by_kind.size() < 2) return;
  std::vector<std::pair<std::string, uint64_t>> commonest(jobs_by_kind.begin(), jobs_by_kind.end());
  std::ranges::stable_sort(commonest, std::greater(), [](const auto& kind) { return kind.second; });
  std::string list;
  for (size_t i = 0; i < std::min(max_listed, commonest.size()); ++i)
    list += fmt::format("{}{}: {}", i > 0 ? ", " : "", commonest[i].first, commonest[i].second);
  report().warnings.push_back(
      fmt::format("the trace mixes {} {} (jobs in {}{}), but all jobs share one pool of equal GPUs here; to "
                  "keep one, set `filter: {{{}: [{}]}}`",
                  commonest.size(), kinds, list, commonest.size() > max_listed ? ", ..." : "", key,
                  commonest.front().first));
}

void TraceBuilder::warn_of_repeats() {
  std::unordered_set<std::string_view> seen;
  uint64_t repeats = 0;
  for (const TraceRow& row : trace_.rows) repeats += seen.insert(row.name).second ? 0 : 1;
  if (repeats > 0)
    report().warnings.push_back(
        fmt::format("{} of the rows repeat an earlier job's ID, and each runs as a job; that suits requeued "
                    "jobs, but not exports that overlap",
                    repeats));
}

Trace TraceBuilder::finish(const std::string& partition_column, BareTimes bare) && {
  std::vector<TraceRow>& rows = trace_.rows;
  if (rows.empty()) refuse_empty();
  if (!std::ranges::is_sorted(rows, {}, &TraceRow::submit))
    std::ranges::stable_sort(rows, {}, &TraceRow::submit);
  const Time first = rows.front().submit;
  for (TraceRow& row : rows) row.submit -= first;

  check_time_scale(bare);
  warn_of_mixture(partitions_, "partitions", partition_column);
  warn_of_mixture(gpu_types_, "GPU types", "gpu_type");
  if (report().format == "sacct" && !options_.columns.contains("name")) warn_of_repeats();
  for (const auto& [key, values] : options_.filter)
    for (const std::string& value : values)
      if (!matched_filter_values_.contains(&value))
        report().warnings.push_back(
            fmt::format("no job of the trace has '{}' as its {}; check `filter`", value, key));
  return std::move(trace_);
}

}  // namespace trainyard
