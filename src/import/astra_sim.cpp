#include "import/astra_sim.hpp"

#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include "core/errors.hpp"
#include "experiment/limits.hpp"

namespace trainyard {
namespace {

constexpr uint64_t max_count = 1'000'000'000'000'000;

/// A layer's line. Each of the three phases has its cycles, its collective and that collective's bytes.
enum Column : size_t { forward = 2, input_gradient = 5, weight_gradient = 8, update = 11, column_count = 12 };

/// The words of a line that is not empty.
struct Line {
  Place place;
  std::vector<std::string> words;

  bool says(size_t column, const char* word) const { return absl::EqualsIgnoreCase(words[column], word); }

  uint64_t count(size_t column, const char* what) const {
    uint64_t value = 0;
    if (!absl::SimpleAtoi(words[column], &value) || value > max_count)
      throw InputError(
          place, fmt::format("'{:.40}' should be {}, a whole number from 0 to 10^15", words[column], what));
    return value;
  }
};

std::vector<Line> split_lines(std::string_view text, const std::string& file) {
  std::vector<Line> lines;
  int number = 0;
  const char line_end = text.find('\n') == std::string_view::npos ? '\r' : '\n';
  for (const absl::string_view line : absl::StrSplit(absl::string_view(text.data(), text.size()), line_end)) {
    ++number;
    std::vector<std::string> words;
    for (const absl::string_view word : absl::StrSplit(line, absl::ByAnyChar(" \t\r"), absl::SkipEmpty())) {
      words.emplace_back(word);
      if (words.size() > column_count) break;
    }
    if (!words.empty() && !words.front().starts_with('#'))
      lines.push_back({{file, number}, std::move(words)});
    if (lines.size() > limits::layers + 2) break;
  }
  return lines;
}

Layer read_layer(const Line& line, double clock_ghz) {
  if (line.words.size() != column_count)
    throw InputError(
        line.place,
        "a layer needs 12 fields, with spaces or tabs between them: its name; -1; cycles, collective and "
        "bytes for forward, input gradient and weight gradient; and update cycles");
  const bool reduces = line.says(weight_gradient + 1, "ALLREDUCE");
  if (!line.says(forward + 1, "NONE") || !line.says(input_gradient + 1, "NONE") ||
      !(reduces || line.says(weight_gradient + 1, "NONE")))
    throw InputError(line.place,
                     "a data-parallel layer's collectives are NONE, NONE and then ALLREDUCE or NONE");

  const auto time = [&](size_t column) {
    return Time::from_ps(static_cast<double>(line.count(column, "cycles")) * 1000 / clock_ghz);
  };
  const uint64_t bytes = line.count(weight_gradient + 2, "bytes");
  return {reduces ? divide_up(bytes, bytes_per_element) : 0, time(forward),
          time(input_gradient) + time(weight_gradient), time(update)};
}

}  // namespace

ImportedModel read_astra_sim(std::string_view text, const std::string& file, double clock_ghz) {
  const std::vector<Line> lines = split_lines(text, file);
  if (lines.empty())
    throw InputError({file}, "it is empty; give a PyTorch profiler trace or an ASTRA-sim workload");
  if (!lines[0].says(0, "DATA"))
    throw InputError(
        lines[0].place,
        fmt::format(
            "it begins with '{:.40}'; give a PyTorch profiler trace (JSON), or an ASTRA-sim workload that "
            "begins with DATA. For other kinds of parallelism, describe the model as a transformer",
            lines[0].words[0]));
  if (lines.size() < 2)
    throw InputError(lines[0].place, "the number of layers should follow DATA, on a line of its own");
  const uint64_t count = lines[1].count(0, "the number of layers");
  if (count == 0 || count > limits::layers)
    throw InputError(lines[1].place, fmt::format("give from 1 to {} layers", limits::layers));

  ImportedModel model{
      .origin = fmt::format("an ASTRA-sim workload, with cycles read at {} GHz (--clock-ghz)", clock_ghz)};
  for (size_t index = 2; index < lines.size(); ++index)
    model.layers.push_back(read_layer(lines[index], clock_ghz));
  if (model.layers.size() != count)
    throw InputError(lines[1].place, fmt::format("it announces {} layers, and {} follow; correct the number",
                                                 count, model.layers.size()));
  return model;
}

}  // namespace trainyard
