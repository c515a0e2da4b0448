#include <algorithm>
#include <map>

#include "core/errors.hpp"
#include "core/json_input.hpp"
#include "experiment/quantities.hpp"
#include "report/page_data.hpp"
#include "results/json_files.hpp"

namespace trainyard {
namespace {

namespace fs = std::filesystem;

/// Where a swept value such as "10Gbps" lies on an axis; null for a word.
PageData magnitude_of(const std::string& value) {
  if (const auto number = parse_real(value)) return *number;
  if (const auto time = parse_time(value)) return time->seconds();
  if (const auto bandwidth = parse_bandwidth(value)) return bandwidth->bits_per_second;
  if (const auto bytes = parse_bytes(value)) return bytes->count;
  return {};
}

/// The values in order, or as many evenly spaced quantiles as a chart can show.
std::vector<double> quantiles_of(std::vector<double> values) {
  constexpr size_t most = 200;
  std::sort(values.begin(), values.end());
  if (values.size() <= most) return values;
  std::vector<double> quantiles(most);
  for (size_t step = 0; step < most; ++step)
    quantiles[step] = values[((step + 1) * values.size() + most - 1) / most - 1];
  return quantiles;
}

/// Each run's folder, by its id. They are called ID-BUILD; the sweep's own build is preferred.
std::map<std::string, fs::path> run_folders(const fs::path& points, const std::string& build) {
  std::map<std::string, fs::path> folders;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(points, absent)) {
    const std::string name = entry.path().filename();
    const std::string id = name.substr(0, name.find('-'));
    if (fs::exists(entry.path() / "summary.json") && (!folders.contains(id) || name.ends_with("-" + build)))
      folders[id] = entry.path();
  }
  return folders;
}

/// By point: the jobs of all its seeds together.
PageData distributions_of(const PageData& runs, const std::map<std::string, fs::path>& folders) {
  std::map<std::string, std::vector<fs::path>> tables;
  for (size_t row = 0; row < runs["id"].size(); ++row)
    if (const auto folder = folders.find(runs["id"][row]);
        folder != folders.end() && runs["status"][row] == "completed")
      tables[runs["point"][row]].push_back(folder->second / "jobs.csv");

  PageData distributions = PageData::object();
  for (const auto& [point, paths] : tables) {
    std::map<std::string, std::vector<double>> pooled = {{"jct_s", {}}, {"slowdown", {}}};
    for (const fs::path& path : paths) {
      const PageData jobs = read_columns(path, {}, {"jct_s", "slowdown"});
      for (auto& [figure, values] : pooled)
        for (const PageData& value : jobs[figure])
          if (!value.is_null()) values.push_back(value);
    }
    for (auto& [figure, values] : pooled) distributions[point][figure] = quantiles_of(std::move(values));
  }
  return distributions;
}

}  // namespace

PageData sweep_data(const fs::path& folder) {
  const PageData about = read_json_object(folder / "sweep.json", sweep_format_version);
  const fs::path summary = folder / "sweep_summary.csv";
  const std::vector<std::string> header = read_header(summary, "runs");
  const auto first_number = std::find(header.begin(), header.end(), "runs");
  if (first_number == header.end() || header.front() != "point")
    throw InputError({summary}, "the column 'point' or 'runs' is missing; run the sweep again");
  const std::vector<std::string> keys(header.begin() + 1, first_number);
  const std::vector<std::string> numbers(first_number, header.end());

  PageData data = {{"kind", "sweep"}, {"about", about}, {"keys", keys}, {"numbers", numbers}};
  data["points"] = read_columns(summary, {header.begin(), first_number}, numbers);
  for (const std::string& key : keys) {
    PageData& magnitudes = data["magnitudes"][key] = PageData::array();
    for (const PageData& value : data["points"][key]) magnitudes.push_back(magnitude_of(value));
  }
  const PageData runs = read_columns(folder / "sweep.csv", {"point", "status", "id"}, {});
  const PageData& build = member(about, "build");
  data["runs"] = runs["id"].size();
  data["distributions"] = distributions_of(
      runs, run_folders(folder / "points", build.is_string() ? build.get<std::string>() : ""));
  return data;
}

}  // namespace trainyard
