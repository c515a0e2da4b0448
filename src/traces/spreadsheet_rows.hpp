#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/csv.hpp"

// The rows that a spreadsheet leaves among the data of a trace or a profile.

namespace trainyard {

/// Finds a row of totals: one with a label such as Total, whose numbers are the sums of the other rows'.
class TotalRows {
 public:
  /// `summed` are the columns that a total would add up, and `noun` is what other rows are, such as "job".
  TotalRows(const CsvReader& table, std::vector<size_t> summed, const char* noun)
      : table_(table), summed_(std::move(summed)), noun_(noun) {}

  /// Whether to leave out the current row. Ask for each row.
  bool is_total();

  /// After the last row: about one that was left out, or a labelled one at the end that does not add up.
  std::vector<std::string> warnings() const;

 private:
  bool adds_up();

  const CsvReader& table_;
  std::vector<size_t> summed_;
  const char* noun_;
  std::vector<double> sums_;  ///< Of `summed_` over the whole table, once a row has a label.
  size_t rows_ = 0;
  std::optional<int> left_out_line_;
  std::optional<int> doubtful_line_;
};

/// The first line after `header_line` that begins with '#' and has `cells` cells or more; 0 if none does.
int first_commented_row(std::string_view bytes, int header_line, size_t cells);

}  // namespace trainyard
