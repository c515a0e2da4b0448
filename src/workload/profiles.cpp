#include "workload/profiles.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>

#include "core/csv.hpp"
#include "experiment/limits.hpp"
#include "experiment/wording.hpp"
#include "traces/spreadsheet_rows.hpp"

namespace trainyard {
namespace embedded {
extern const std::string_view model_profiles;
}

namespace {

/// A table of layers, read row by row.
class LayerTable : public CsvReader {
 public:
  LayerTable(std::string_view bytes, const std::string& file) : CsvReader(bytes, file, names()) {
    for (size_t index = 0; index < columns_.size(); ++index) {
      const std::optional<size_t> found = column(names()[index]);
      if (!found)
        throw InputError(place(),
                         fmt::format("the column '{}' is missing; a profile has {}, and this file has {}",
                                     names()[index], listed(names(), "and"), describe_header()));
      columns_[index] = *found;
    }
  }

  std::vector<size_t> columns() const { return {columns_.begin(), columns_.end()}; }

  Layer layer() const {
    const double elements = number(columns_[0]);
    if (elements < 0 || elements > limits::elements || elements != std::floor(elements))
      throw bad_cell(columns_[0], fmt::format("is not a whole number from 0 to {}; correct it",
                                              grouped(limits::elements)));
    return {static_cast<uint64_t>(elements), time(columns_[1]), time(columns_[2]), time(columns_[3])};
  }

 private:
  static std::vector<std::string> names() { return {"elements", "forward_ps", "backward_ps", "update_ps"}; }

  Time time(size_t index) const {
    const double picoseconds = number(index);
    if (picoseconds < 0 || picoseconds > limits::layer_time.in_ps())
      throw bad_cell(index, "is not a number of picoseconds from 0 to a day; correct it");
    return Time::from_ps(picoseconds);
  }

  std::array<size_t, 4> columns_{};
};

Profiles read_built_in_profiles() {
  LayerTable table(embedded::model_profiles, "model_profiles.csv");
  const size_t model = table.column("model").value();
  const size_t gpu = table.column("gpu").value();
  Profiles profiles;
  while (table.next()) profiles[table.cell(model)][table.cell(gpu)].push_back(table.layer());
  return profiles;
}

}  // namespace

std::vector<Layer> read_profile(std::string_view bytes, const std::string& file,
                                std::vector<std::string>* warnings) {
  LayerTable table(bytes, file);
  const int header_line = table.place().line;
  TotalRows totals(table, table.columns(), "layer");
  std::vector<Layer> layers;
  while (table.next()) {
    if (totals.is_total()) continue;
    if (layers.size() == limits::layers)
      throw InputError(table.place(), fmt::format("more than the limit of {}; merge layers into buckets",
                                                  counted(limits::layers, "layer")));
    layers.push_back(table.layer());
  }
  if (table.commented_rows() > 0)
    throw InputError({file, first_commented_row(bytes, header_line, table.header().size())},
                     "a row begins with #, so it may be a comment or a spreadsheet's error such as #N/A; "
                     "correct or delete it");
  if (layers.empty()) throw InputError(table.place(), "the profile has no layers; add a row for each");
  if (warnings != nullptr)
    for (const std::string& warning : totals.warnings())
      warnings->push_back(fmt::format("{}: {}", file, warning));
  return layers;
}

const Profiles& built_in_profiles() {
  static const Profiles profiles = read_built_in_profiles();
  return profiles;
}

const std::map<std::string, std::string>& model_aliases() {
  static const std::map<std::string, std::string> aliases = {
      {"inception3", "inception"}, {"inception4", "inception"}, {"resnet", "resnet50"}};
  return aliases;
}

}  // namespace trainyard
