#pragma once

#include <vector>

#include "tuning/lone_transformer.hpp"

// The layouts that a search considers. A split says how the model and the batch are divided. Its variants add
// the ways of saving memory: sharding and recomputation.

namespace trainyard {

/// The keys of the job that a search keeps, with no parallelism and a fixed global batch.
LayoutSettings kept_settings(const LoneTransformer& job);

/// The splits that divide, whether or not they fit.
std::vector<LayoutSettings> splits_of(const LoneTransformer& job);

/// The variant of `split` that needs the least memory.
LayoutSettings leanest_variant(const LoneTransformer& job, LayoutSettings split);

/// The variants of `split` that fit, but for those that only save more memory than one that fits already.
std::vector<LayoutSettings> variants_of(const LoneTransformer& job, const LayoutSettings& split);

}  // namespace trainyard
