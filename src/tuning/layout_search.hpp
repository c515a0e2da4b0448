#pragma once

#include <optional>
#include <string>
#include <vector>

#include "training/program.hpp"
#include "tuning/lone_transformer.hpp"

namespace trainyard {

/// A layout that fits, with one iteration of it.
struct RankedLayout {
  LayoutSettings settings;
  Layout layout;
  IterationFigures estimated;
  std::optional<IterationFigures> simulated;
  bool is_own = false;  ///< The job is written so.

  const IterationFigures& figures() const { return simulated ? *simulated : estimated; }
};

struct LayoutRanking {
  /// The finalists by their simulations, then the others by their estimates. It is never empty.
  std::vector<RankedLayout> layouts;
  size_t finalists = 0;  ///< But for any that were too large to simulate.
  /// So many are surely the best. Layouts that were not estimated may belong among the rest.
  size_t complete = 0;
  std::optional<std::string> own_fault;  ///< Why the job's own layout is not among them.
};

/// Finds at least the `wanted` best layouts, if there are so many. Throws an InputError if none fits.
LayoutRanking search_layouts(const LoneTransformer& job, size_t wanted, TaskPool& pool);

}  // namespace trainyard
