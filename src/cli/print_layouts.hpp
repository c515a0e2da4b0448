#pragma once

#include "tuning/layout_search.hpp"

namespace trainyard {

/// Prints the `top` layouts and the job's own, and the best as YAML.
void print_layouts(const LoneTransformer& job, const LayoutRanking& ranking, size_t top);

/// A row for each layout that was estimated.
std::string layouts_csv(const LoneTransformer& job, const LayoutRanking& ranking);

bool looks_like_layouts_csv(std::string_view text);

}  // namespace trainyard
