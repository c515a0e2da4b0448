#include "results/csv_row.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace trainyard {
namespace {

bool looks_like_formula(std::string_view text) {
  const size_t first = text.find_first_not_of(' ');
  return first != std::string_view::npos &&
         std::string_view("=+-@\t\r\n").find(text[first]) != std::string_view::npos;
}

bool needs_quotes(char letter) {
  return letter == ',' || letter == ';' || letter == '"' || letter == '\t' || letter == '\r' ||
         letter == '\n';
}

template <class... Number>
void append_number(std::string& line, Number... number_and_format) {
  std::array<char, 32> digits{};
  line.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number_and_format...).ptr);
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
  const bool quoted = std::ranges::any_of(cell, needs_quotes);
  if (quoted) line += '"';
  if (looks_like_formula(cell)) line += '\'';
  if (!quoted) {
    line += cell;
    return *this;
  }
  for (const char letter : cell) line.append(letter == '"' ? 2 : 1, letter);
  line += '"';
  return *this;
}

CsvRow& CsvRow::count(std::optional<uint64_t> cell) {
  std::string& line = next_cell();
  if (cell) append_number(line, *cell);
  return *this;
}

CsvRow& CsvRow::seconds(std::optional<Time> cell) {
  std::string& line = next_cell();
  if (cell) line += format_seconds(*cell);
  return *this;
}

CsvRow& CsvRow::real(std::optional<double> cell) {
  std::string& line = next_cell();
  if (cell && std::isfinite(*cell)) append_number(line, *cell, std::chars_format::general, 9);
  return *this;
}

std::string_view CsvRow::end() {
  open_ = false;
  return line_ += '\n';
}

}  // namespace trainyard
