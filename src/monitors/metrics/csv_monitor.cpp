#include <fmt/core.h>

#include <map>
#include <vector>

#include "monitors/figures.hpp"
#include "monitors/metrics/file_sinks.hpp"
#include "results/output_file.hpp"

namespace trainyard {
namespace {

class CsvSink final : public MetricSink {
 public:
  explicit CsvSink(std::filesystem::path folder) : folder_(std::move(folder)) {}

  void write(std::span<const Sample> samples) override {
    std::map<std::string, std::vector<const Sample*>> by_series;
    for (const Sample& sample : samples) by_series[sample.series_name()].push_back(&sample);
    for (const auto& [series, rows] : by_series)
      for (size_t metric = 0; metric < rows.front()->names().size(); ++metric) append(series, metric, rows);
  }

 private:
  /// No file stays open: a long trace has more metrics than a process may have files.
  void append(const std::string& series, size_t metric, const std::vector<const Sample*>& rows) const {
    const std::string_view name = rows.front()->names()[metric];
    OutputFile file(folder_ / fmt::format("{}_{}.csv", series, name), OutputFile::Mode::append);
    if (file.was_empty()) file.text() = fmt::format("step,{}\r\n", name);
    for (const Sample* row : rows)
      file.text() += fmt::format("{},{}\r\n", row->step, python_float(row->values[metric]));
    file.close();
  }

  std::filesystem::path folder_;
};

}  // namespace

std::shared_ptr<MetricSink> csv_sink(const std::filesystem::path& folder) {
  make_folder(folder);
  return std::make_shared<CsvSink>(folder);
}

}  // namespace trainyard
