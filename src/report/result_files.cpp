#include <fmt/core.h>

#include "core/csv.hpp"
#include "core/input_files.hpp"
#include "core/json_input.hpp"
#include "report/page_data.hpp"
#include "results/csv_row.hpp"

namespace trainyard {

std::string read_result(const std::filesystem::path& path) {
  constexpr size_t max_bytes = size_t{2} << 30;
  return InputFiles().read(path, {}, max_bytes);
}

PageData read_json_object(const std::filesystem::path& path, int format_version) {
  PageData json = parse_json(read_result(path), path);
  if (!json.is_object())
    throw InputError({path}, "this is not the JSON that trainyard wrote; run the experiment again");
  if (const Json& written = member(json, "format_version"); written.is_number() && written != format_version)
    throw InputError({path}, fmt::format("these results are in format {}, and this trainyard reads format "
                                         "{}; make the report with the release that wrote them",
                                         written.dump(), format_version));
  return json;
}

std::vector<std::string> read_header(const std::filesystem::path& path, const std::string& known) {
  return CsvReader(read_result(path), path, {known}).header();
}

PageData read_columns(const std::filesystem::path& path, const std::vector<std::string>& texts,
                      const std::vector<std::string>& numbers) {
  std::vector<std::string> names = texts;
  names.insert(names.end(), numbers.begin(), numbers.end());
  const std::string bytes = read_result(path);
  CsvReader table(bytes, path, names);
  std::vector<size_t> places;
  for (const std::string& name : names) {
    const std::optional<size_t> place = table.column(name);
    if (!place)
      throw InputError(table.place(),
                       fmt::format("the column '{}' is missing; run the experiment again", name));
    places.push_back(*place);
  }
  std::vector<PageData::array_t> lists(names.size());
  while (table.next()) {
    for (size_t column = 0; column < names.size(); ++column) {
      const size_t place = places[column];
      if (column < texts.size())
        lists[column].emplace_back(std::string(unguarded(table.text(place))));
      else
        lists[column].push_back(table.cell(place).empty() ? PageData() : PageData(table.number(place)));
    }
  }
  PageData columns;
  for (size_t column = 0; column < names.size(); ++column) columns[names[column]] = std::move(lists[column]);
  return columns;
}

}  // namespace trainyard
