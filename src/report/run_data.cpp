#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "experiment/field.hpp"
#include "experiment/quantities.hpp"
#include "experiment/yaml.hpp"
#include "report/page_data.hpp"
#include "results/json_files.hpp"

namespace trainyard {
namespace {

PageData jobs_of(const std::filesystem::path& path) {
  // Older folders have fewer kinds of traffic.
  std::vector<std::string> exposed = read_header(path, "job");
  std::erase_if(exposed, [](const std::string& name) { return !name.starts_with("exposed_"); });
  std::vector<std::string> numbers = {"job",    "gpus",  "workers", "submit_s", "start_s",  "finish_s",
                                      "wait_s", "run_s", "jct_s",   "held_s",   "slowdown", "compute_s"};
  numbers.insert(numbers.end(), exposed.begin(), exposed.end());
  PageData jobs = read_columns(path, {"name", "status", "model"}, numbers);
  std::vector<double> sums(jobs["job"].size());
  for (const std::string& kind : exposed) {
    const PageData& column = jobs[kind];
    for (size_t row = 0; row < sums.size(); ++row)
      sums[row] += column[row].is_null() ? 0 : column[row].get<double>();
    jobs.erase(kind);
  }
  jobs["exposed_s"] = sums;
  return jobs;
}

PageData hottest_links(const std::filesystem::path& path) {
  constexpr size_t most = 10;
  const PageData links = read_columns(path, {"link"}, {"utilization"});
  const PageData& shares = links["utilization"];
  std::vector<size_t> rows(shares.size());
  std::iota(rows.begin(), rows.end(), 0);
  std::erase_if(rows, [&](size_t row) { return shares[row].is_null() || shares[row] == 0; });
  std::stable_sort(rows.begin(), rows.end(), [&](size_t a, size_t b) { return shares[a] > shares[b]; });
  rows.resize(std::min(rows.size(), most));
  PageData hottest = PageData::array();
  for (const size_t row : rows)
    hottest.push_back({{"name", links["link"][row]}, {"utilization", shares[row]}});
  return hottest;
}

}  // namespace

PageData run_data(const std::filesystem::path& folder) {
  PageData summary = read_json_object(folder / "summary.json", results_format_version);
  summary.erase("groups");
  const std::filesystem::path settings = folder / "experiment.yaml";
  const Field experiment(parse_yaml(read_result(settings), {settings, folder}));
  const auto word = [&](const char* key) { return experiment[key].text("the value that trainyard wrote"); };
  double gpus = 1;
  for (const char* key : {"cluster.racks", "cluster.workers_per_rack", "cluster.gpus_per_worker"})
    gpus *= parse_real(word(key)).value_or(0);

  PageData data = {
      {"kind", "run"},
      {"name", word("name")},
      {"gpus", gpus},
      {"setting", fmt::format("{} topology · {} network · {} · scheduler {} · policy {}",
                              word("cluster.topology"), word("network.model"), word("collective.algorithm"),
                              word("collective.scheduler"), word("dispatch.policy"))}};
  data["summary"] = std::move(summary);
  data["jobs"] = jobs_of(folder / "jobs.csv");
  data["links"] = hottest_links(folder / "links.csv");
  data["profile"] = timeline_data(folder / "profiles");
  if (const auto path = folder / "preemptions.csv"; std::filesystem::exists(path))
    data["preemptions"] = read_columns(path, {}, {"job", "preempted_s", "resumed_s"});
  return data;
}

}  // namespace trainyard
