#include "sweep/json_files.hpp"

#include "core/input_files.hpp"
#include "core/json_input.hpp"

namespace trainyard {
namespace {

/// Null if the file cannot be read.
Json parsed(const std::filesystem::path& file) try {
  constexpr size_t max_bytes = size_t{256} << 20;
  std::error_code absent;
  if (!std::filesystem::is_regular_file(file, absent)) return {};
  return parse_json(InputFiles().read(file, {}, max_bytes), file);
} catch (const InputError&) {
  return {};
}

}  // namespace

std::string manifest_json(const SweepManifest& manifest) {
  const Json json = {{"format_version", manifest.format_version},
                     {"name", manifest.name},
                     {"build", manifest.build},
                     {"keys", manifest.keys},
                     {"best", manifest.best}};
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::optional<SweepManifest> read_manifest(const std::filesystem::path& file) {
  const Json json = parsed(file);
  const Json& name = member(json, "name");
  const Json& version = member(json, "format_version");
  if (!name.is_string() || !version.is_number_integer()) return {};
  return SweepManifest{.name = name.get<std::string>(), .format_version = version.get<int>()};
}

std::optional<FigureRow> read_figures(const std::filesystem::path& folder,
                                      const std::vector<FigureColumn>& columns) {
  const Json summary = parsed(folder / "summary.json");
  if (!summary.contains("format_version")) return {};
  FigureRow row;
  row.reserve(columns.size());
  for (const FigureColumn& column : columns) {
    const Json& owner = column.group.empty() ? summary : member(member(summary, "groups"), column.group);
    const Json& figure = member(owner, column.figure.name);
    row.push_back(figure.is_number() ? std::optional(figure.get<double>()) : std::nullopt);
  }
  return row;
}

}  // namespace trainyard
