#include "results/csv_row.hpp"

#include <fmt/core.h>

#include <cmath>

namespace trainyard {
namespace {

bool looks_like_formula(std::string_view text) {
  const size_t first = text.find_first_not_of(' ');
  return first != std::string_view::npos && text.find_first_of("=+-@\t\r\n") == first;
}

}  // namespace

std::string_view unguarded(std::string_view cell) {
  return cell.starts_with('\'') && looks_like_formula(cell.substr(1)) ? cell.substr(1) : cell;
}

std::string& CsvRow::next_cell() {
  if (open_)
    line_ += ',';
  else
    line_.clear();
  open_ = true;
  return line_;
}

CsvRow& CsvRow::text(std::string_view cell) {
  std::string& line = next_cell();
  const bool quoted = cell.find_first_of(",;\"\t\r\n") != std::string_view::npos;
  if (quoted) line += '"';
  if (looks_like_formula(cell)) line += '\'';
  for (const char letter : cell) line.append(letter == '"' ? 2 : 1, letter);
  if (quoted) line += '"';
  return *this;
}

CsvRow& CsvRow::count(std::optional<uint64_t> cell) {
  std::string& line = next_cell();
  if (cell) line += std::to_string(*cell);
  return *this;
}

CsvRow& CsvRow::seconds(std::optional<Time> cell) {
  std::string& line = next_cell();
  if (cell) line += format_seconds(*cell);
  return *this;
}

CsvRow& CsvRow::real(std::optional<double> cell) {
  std::string& line = next_cell();
  // Clang cannot link `format_to` against a libfmt that GCC built.
  if (cell && std::isfinite(*cell)) line += fmt::format("{:.9g}", *cell);
  return *this;
}

std::string_view CsvRow::end() {
  open_ = false;
  return line_ += '\n';
}

}  // namespace trainyard
