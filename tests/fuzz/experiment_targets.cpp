// An input is an experiment's file, in which each line that begins with "#set " is also a `--set`.

#include <cmath>
#include <sstream>

#include "experiment/document.hpp"
#include "experiment/experiment.hpp"
#include "experiment/quantities.hpp"
#include "experiment/yaml.hpp"
#include "fuzz/targets.hpp"
#include "sweep/design.hpp"
#include "sweep/shard.hpp"
#include "sweep/values.hpp"
#include "workload/workload.hpp"

namespace trainyard::fuzz {
namespace {

struct Invocation {
  explicit Invocation(std::string_view input) : files(beside(input)) {
    document = load_document("/e.yaml", files);
    std::istringstream lines{std::string(input)};
    for (std::string line; std::getline(lines, line);)
      if (line.starts_with("#set ")) document = with_assignment(document, assignments.emplace_back(line, 5));
  }

  /// The experiment, with the files that seeds name.
  static InputFiles::Contents beside(std::string_view experiment) {
    static const InputFiles::Contents others = {
        {"/base.yaml", "cluster: {racks: 3, link: {latency: 2us}}\nnetwork: {slots: 8}"},
        {"/profile.csv", read_file("tests/fuzz/seeds/model/profile.csv")},
        {"/config.json", read_file("tests/fuzz/seeds/model/llama.json")},
        {"/jobs.csv", read_file("tests/traces/fixtures/seconds.csv")},
        {"/sacct.txt", read_file("tests/traces/fixtures/sacct.txt")}};
    InputFiles::Contents contents = others;
    contents["/e.yaml"] = experiment;
    return contents;
  }

  InputFiles files;
  Value document;
  std::vector<std::string> assignments;
};

std::vector<std::string> seeds_in(const char* folder, bool sweeps) {
  std::vector<std::string> seeds;
  for (const auto& path : files_below(folder)) seeds.push_back(read_file(path));
  for (const auto& path : files_below("configs", ".yaml")) {
    const std::string text = read_file(path);
    const auto has = [&](const char* part) { return text.find(part) != std::string::npos; };
    if (has("\nworkload:") && has("\nsweep:") == sweeps && !has(".yaml") && !has("path:"))
      seeds.push_back(text);
  }
  return seeds;
}

/// Nodes and sweeps depend on experiment.yaml being the same experiment.
void require_round_trip(const Experiment& experiment) {
  const std::string written = experiment_yaml(experiment);
  std::string again;
  try {
    again = experiment_yaml(interpret(parse_yaml(written, {"written", "/"})));
  } catch (const InputError& error) {
    again = error.what();
  }
  require(again == written, "this reads back as itself:\n" + written + "\nIt gave:\n" + again);
}

bool accepts_experiment(std::string_view input) try {
  constexpr uint64_t most_jobs = 500;  // More cost time and reach no more code.
  Invocation invocation(input);
  Experiment experiment = interpret(invocation.document);
  auto& workload = experiment.workload;
  for (GenerateSettings& stream : workload.generate) stream.count = std::min(stream.count, most_jobs);
  build_workload(experiment, invocation.files,
                 {[](const Job&) { return std::nullopt; }, [](const auto&...) { return std::nullopt; }});
  require_round_trip(experiment);
  return true;
} catch (const InputError&) {
  return false;
}

template <class Parse, class Format>
void require_round_trip(std::string_view text, Parse parse, Format format) {
  if (const auto value = parse(text)) require(parse(format(*value)) == value, format(*value) + " reads back");
}

/// Long ranges cost time and reach no more code.
bool has_long_range(const Field& field) {
  if (is_range(field.value())) return count_values(field) > 1000;
  for (const Value::Entry& entry : field.value().entries())
    if (has_long_range(field.child(entry))) return true;
  for (size_t index = 0; index < field.value().items().size(); ++index)
    if (has_long_range(field.item(index))) return true;
  return false;
}

bool accepts_sweep(std::string_view input) try {
  require_round_trip(input, parse_real, format_real);
  // Far beyond any key's range, a time keeps only its first digits.
  if (const auto time = parse_time(input); time && std::abs(time->seconds()) < 1e11)
    require_round_trip(input, parse_time, format_time);
  require_round_trip(input, parse_bytes, format_bytes);
  if (input.size() < 32) return parse_shard(std::string(input)).count > 0;

  const Invocation invocation(input);
  if (has_long_range(Field(invocation.document)["sweep"])) return false;
  const Design design(invocation.document, invocation.assignments);
  for (const uint64_t point : {uint64_t{0}, design.points() - 1}) {
    require(!design.describe(point).empty(), "a point has a description");
    require(design.baseline_of(point).value_or(0) < design.points(), "a baseline is a point");
    design.document(design.first_run(point));
  }
  return true;
} catch (const InputError&) {
  return false;
}

}  // namespace

Target experiment_target() {
  return {"experiment", [] { return seeds_in("tests/fuzz/seeds/experiment", false); }, accepts_experiment};
}

Target sweep_target() {
  return {"sweep", [] { return seeds_in("tests/fuzz/seeds/sweep", true); }, accepts_sweep};
}

}  // namespace trainyard::fuzz
