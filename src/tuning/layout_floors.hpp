#pragma once

#include <map>
#include <vector>

#include "tuning/lone_transformer.hpp"

namespace trainyard {

/// Times that layouts cannot beat, for next to nothing each: the work of a mean stage and the bubble of even
/// stages, with nothing for gradients, weights or the pipeline's sends.
class LayoutFloors {
 public:
  /// For `splits` and their variants.
  LayoutFloors(const LoneTransformer& job, const std::vector<LayoutSettings>& splits, TaskPool& pool);

  Time of(const Layout& layout) const;

 private:
  /// All that decides how long one micro-batch takes in a layer.
  using Key = std::array<uint64_t, 7>;

  static Key key_of(const Layout& layout);

  std::map<Key, Time> passes_;  ///< Of one micro-batch through the whole model.
};

}  // namespace trainyard
