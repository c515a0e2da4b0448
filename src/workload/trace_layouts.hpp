#pragma once

#include <map>
#include <vector>

#include "workload/sources.hpp"

namespace trainyard {

/// Finds how each of a trace's transformer jobs is split: by the first of `layouts` that suits it, with the
/// cells of its own row laid over that.
class TraceLayouts {
 public:
  /// `written` is the list. `entries` must outlive this.
  TraceLayouts(const Models& models, const std::vector<TraceLayoutSettings>& entries, Field written);

  /// Null for plain data parallelism. Jobs that are split alike get the same one.
  const LayoutSettings* of(const std::string& model, uint32_t gpus, const RowLayout& cells);

  /// Whether an entry is for `model` by name.
  bool names(const std::string& model) const;

  /// The entries that have suited no job so far.
  std::vector<Field> unused() const;

 private:
  const std::vector<TraceLayoutSettings>& entries_;
  Field written_;
  std::vector<std::string> models_;  ///< By entry; empty for any.
  std::vector<bool> used_;
  std::map<std::pair<size_t, RowLayout>, LayoutSettings> layouts_;
};

}  // namespace trainyard
