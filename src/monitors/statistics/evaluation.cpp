#include "monitors/statistics/evaluation.hpp"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "monitors/statistics/best_results.hpp"
#include "monitors/statistics/forms.hpp"
#include "monitors/statistics/python_dict.hpp"
#include "results/job_view.hpp"
#include "results/output_file.hpp"

namespace trainyard {
namespace {

/// The figures of jobs.csv that are evaluated. Only the last is better when it is larger.
constexpr std::array<std::string_view, 6> evaluated_figures = {"jct_s",       "wait_s",   "run_s",
                                                               "iteration_s", "slowdown", "gpu_utilization"};

/// A completed job, which plays the part of one of FederatedScope's clients.
struct EvaluatedJob {
  JobId job = 0;
  std::string group;
  uint32_t gpus = 0;
  Time finish;
  std::array<std::optional<double>, evaluated_figures.size()> figures;
};

std::vector<EvaluatedJob> evaluated_jobs(const Scenario& scenario, const Outcome& outcome) {
  std::vector<EvaluatedJob> jobs;
  const auto seconds = [](std::optional<Time> time) {
    return time ? std::optional(time->seconds()) : std::nullopt;
  };
  for (JobId number = 0; number < scenario.jobs.size(); ++number) {
    const JobView view(scenario.jobs[number], outcome.jobs[number]);
    if (view.ran())
      jobs.push_back({number,
                      view.job.group,
                      view.job.gpus,
                      view.record.finish,
                      {seconds(view.jct()), seconds(view.wait()), seconds(view.run()),
                       seconds(view.iteration_time()), view.slowdown(), view.gpu_utilization()}});
  }
  return jobs;
}

using Jobs = std::vector<const EvaluatedJob*>;

/// FederatedScope's keys begin with a split of the data, whose `total` is the weight. Ours is a job's GPUs.
const std::string weight_key = "job_total";

std::string key_of(std::string_view figure) {
  return "job_" + std::string(figure);
}

/// One figure of the jobs that have it.
struct Column {
  std::string key;
  std::vector<double> values;
  std::vector<double> weights;
};

/// The weights come first.
std::vector<Column> columns_of(const Jobs& jobs) {
  std::vector<Column> columns = {{weight_key}};
  for (const EvaluatedJob* job : jobs) columns[0].values.push_back(job->gpus);
  columns[0].weights.assign(jobs.size(), 1);
  for (size_t figure = 0; figure < evaluated_figures.size(); ++figure) {
    Column column{key_of(evaluated_figures[figure])};
    for (const EvaluatedJob* job : jobs) {
      if (!job->figures[figure]) continue;
      column.values.push_back(*job->figures[figure]);
      column.weights.push_back(job->gpus);
    }
    if (!column.values.empty()) columns.push_back(std::move(column));
  }
  return columns;
}

NamedValues averages_of(const std::vector<Column>& columns, bool weighted) {
  NamedValues averages;
  for (const Column& column : columns)
    averages.emplace_back(
        column.key, weighted ? weighted_mean_of(column.values, column.weights) : mean_of(column.values));
  return averages;
}

std::string line_of(std::string_view role, std::string_view round,
                    const std::vector<std::pair<std::string, std::string>>& forms) {
  PythonDict line;
  line.add("Role", python_text(role)).add("Round", round);
  for (const auto& [form, results] : forms) line.add("Results_" + form, results);
  return line.text() + "\n";
}

void write_gzip(const std::filesystem::path& path, const std::string& text) {
  gzFile file = gzopen(path.c_str(), "wbe");
  const bool written = file != nullptr && gzfwrite(text.data(), 1, text.size(), file) == text.size();
  if (gzclose(file) != Z_OK || !written) throw cannot_write(path);
}

class Evaluation {
 public:
  Evaluation(const StatisticsSettings& settings, const std::vector<EvaluatedJob>& jobs, Loggers& loggers)
      : settings_(settings),
        loggers_(loggers),
        deciding_key_(key_of(settings.best)),
        more_is_better_(settings.best == evaluated_figures.back()) {
    group_ends_.assign(settings.groups.begin(), settings.groups.end());
    std::partial_sum(group_ends_.begin(), group_ends_.end(), group_ends_.begin());
    for (const EvaluatedJob& job : jobs) named_groups_.try_emplace(job.group, named_groups_.size() + 1);
  }

  void add_round(const std::string& round, const Jobs& jobs) {
    improved_ = false;
    for (const EvaluatedJob* job : jobs) add_client(round, *job);
    const std::vector<Column> columns = columns_of(jobs);
    std::vector<std::pair<std::string, std::string>> forms;
    if (wants(StatisticsForm::weighted_avg))
      forms.push_back(average("weighted_avg", averages_of(columns, true)));
    if (wants(StatisticsForm::avg)) forms.push_back(average("avg", averages_of(columns, false)));
    if (wants(StatisticsForm::fairness)) forms.emplace_back("fairness", fairness(columns));
    if (wants(StatisticsForm::group_avg)) forms.emplace_back("group_avg", group_averages(jobs));
    log_ += line_of("Server #", round, forms);

    forms.clear();
    PythonDict lists;
    for (const Column& column : columns) lists.add(column.key, python_list(column.values));
    if (wants(StatisticsForm::raw)) forms.emplace_back("raw", lists.text());
    raw_ += line_of("Server #", round, forms);
    if (improved_ && loggers_.shows(LogLevel::info))
      loggers_.log(Logger::run, LogLevel::info, best_.announcement());
  }

  NamedValues write(const std::filesystem::path& folder) {
    if (best_.empty())
      loggers_.warn(fmt::format("statistics.best: no completed job has a {}, so there is no best result",
                                settings_.best));
    write_file(folder / "eval_results.log", log_ + best_.final_line());
    write_gzip(folder / "eval_results.raw.gz", raw_);
    return best_.flattened();
  }

 private:
  bool wants(StatisticsForm form) const {
    return std::find(settings_.forms.begin(), settings_.forms.end(), form) != settings_.forms.end();
  }

  void add_client(const std::string& round, const EvaluatedJob& job) {
    const NamedValues values = averages_of(columns_of({&job}), false);
    improved_ |= best_.offer("client_best_individual", values, deciding_key_, more_is_better_);
    if (!wants(StatisticsForm::raw)) return;
    const std::string line =
        line_of(fmt::format("Client #{}", job.job + 1), round, {{"raw", PythonDict(values).text()}});
    log_ += line;
    raw_ += line;
  }

  std::pair<std::string, std::string> average(const std::string& form, const NamedValues& values) {
    improved_ |= best_.offer("client_summarized_" + form, values, deciding_key_, more_is_better_);
    return {form, PythonDict(values).text()};
  }

  std::string fairness(const std::vector<Column>& columns) {
    NamedValues values = {{weight_key, mean_of(columns[0].values)}};
    PythonDict results(values);
    for (const Column& column : std::span(columns).subspan(1)) {
      if (column.values.size() == 1) {
        results.add(column.key, python_list(column.values));
        continue;
      }
      for (const auto& figure : fairness_of(column.key, column.values)) {
        results.add(figure.first, python_float(figure.second));
        values.push_back(figure);
      }
    }
    improved_ |= best_.offer("client_summarized_fairness", values, deciding_key_ + "_std", false);
    return results.text();
  }

  /// From 1; 0 for a job past the last of the groups' sizes.
  size_t group_of(const EvaluatedJob& job) const {
    if (group_ends_.empty()) return named_groups_.at(job.group);
    const auto end = std::upper_bound(group_ends_.begin(), group_ends_.end(), job.job);
    return end == group_ends_.end() ? 0 : end - group_ends_.begin() + 1;
  }

  std::string group_averages(const Jobs& jobs) const {
    std::map<size_t, Jobs> groups;
    for (const EvaluatedJob* job : jobs) groups[group_of(*job)].push_back(job);
    groups.erase(0);
    PythonDict results;
    for (const auto& [group, members] : groups)
      results.add(group, PythonDict(averages_of(columns_of(members), false)).text());
    return results.text();
  }

  const StatisticsSettings& settings_;
  Loggers& loggers_;
  std::string deciding_key_;
  bool more_is_better_;
  std::vector<uint64_t> group_ends_;
  std::map<std::string, size_t> named_groups_;
  BestResults best_;
  bool improved_ = false;
  std::string log_;
  std::string raw_;
};

}  // namespace

NamedValues write_evaluation(const Scenario& scenario, const Outcome& outcome,
                             const StatisticsSettings& settings, const std::filesystem::path& folder,
                             Loggers& loggers) {
  const std::vector<EvaluatedJob> jobs = evaluated_jobs(scenario, outcome);
  std::map<Time::Ticks, Jobs> rounds;
  for (const EvaluatedJob& job : jobs)
    rounds[settings.round ? job.finish.ticks() / settings.round->ticks() : 0].push_back(&job);
  Evaluation evaluation(settings, jobs, loggers);
  for (const auto& [round, members] : rounds) evaluation.add_round(fmt::format("{}", round), members);
  return evaluation.write(folder);
}

}  // namespace trainyard
