#include "traces/spreadsheet_rows.hpp"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/number_text.hpp"

namespace trainyard {
namespace {

/// Whether the row's first word is one that spreadsheets and their users put beside a total.
bool has_label(const CsvReader& table) {
  constexpr std::array<std::string_view, 9> labels = {"total", "totals", "subtotal", "grandtotal", "sum",
                                                      "summe", "gesamt", "average",  "mean"};
  for (size_t column = 0; column < table.header().size(); ++column)
    if (const std::string& cell = table.cell(column); !cell.empty() && absl::ascii_isalpha(cell.front()))
      return std::ranges::count(labels, column_key(cell)) > 0;
  return false;
}

std::optional<double> number_in(std::string_view cell) {
  const std::optional<double> with_point = parse_number(cell, '.');
  return with_point ? with_point : parse_number(cell, ',');
}

}  // namespace

bool TotalRows::adds_up() {
  while (sums_.size() < summed_.size()) {
    double sum = 0;
    rows_ = 0;
    table_.any_cell(summed_[sums_.size()], [&](std::string_view cell) {
      sum += number_in(cell).value_or(0);
      ++rows_;
      return false;
    });
    sums_.push_back(sum);
  }
  bool has_sum = false;
  for (size_t at = 0; at < summed_.size(); ++at) {
    const std::optional<double> own = number_in(table_.cell(summed_[at]));
    if (!own) continue;
    // The column's sum includes this row.
    if (std::abs(sums_[at] - 2 * *own) > 1e-9 * std::abs(*own)) return false;
    has_sum |= *own > 0;
  }
  return has_sum && rows_ > 2;  // Of two equal rows, each is the sum of the rest.
}

bool TotalRows::is_total() {
  if (!has_label(table_)) {
    doubtful_line_.reset();
    return false;
  }
  const bool total = adds_up();
  if (total) left_out_line_ = table_.place().line;
  if (!total && !doubtful_line_) doubtful_line_ = table_.place().line;
  return total;
}

std::vector<std::string> TotalRows::warnings() const {
  std::vector<std::string> warnings;
  if (left_out_line_)
    warnings.push_back(
        fmt::format("line {} is the total of the other rows and was left out; if it is a {}, rename it",
                    *left_out_line_, noun_));
  if (doubtful_line_)
    warnings.push_back(
        fmt::format("line {} is labelled like a total but was read as a {}; if it is none, delete it",
                    *doubtful_line_, noun_));
  return warnings;
}

int first_commented_row(std::string_view bytes, int header_line, size_t cells) {
  for (int line = 1; !bytes.empty(); ++line) {
    const std::string_view text = bytes.substr(0, bytes.find_first_of("\r\n"));
    const auto splits = [&](char separator) {
      return static_cast<size_t>(std::ranges::count(text, separator)) + 1 >= cells;
    };
    if (line > header_line && text.starts_with('#') && std::ranges::any_of(std::string_view(",;\t|"), splits))
      return line;
    bytes.remove_prefix(text.size());
    bytes.remove_prefix(bytes.starts_with("\r\n") ? 2 : std::min<size_t>(1, bytes.size()));
  }
  return 0;
}

}  // namespace trainyard
