#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/time.hpp"

namespace trainyard {

/// Builds the rows of a result table. A cell with no value is empty.
class CsvRow {
 public:
  /// Text that a spreadsheet would take for a formula gets an apostrophe before it.
  CsvRow& text(std::string_view cell);
  CsvRow& count(std::optional<uint64_t> cell);
  CsvRow& seconds(std::optional<Time> cell);

  /// With nine significant digits; empty if it is not finite.
  CsvRow& real(std::optional<double> cell);

  /// Ends the row and gives its line, which holds until the next cell.
  std::string_view end();

 private:
  std::string& next_cell();

  std::string line_;
  bool open_ = false;
};

/// The text that `CsvRow::text` was given for `cell`.
std::string_view unguarded(std::string_view cell);

}  // namespace trainyard
