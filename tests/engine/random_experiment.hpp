#pragma once

#include <string>

#include "core/draws.hpp"
#include "core/registry.hpp"
#include "engine/rig.hpp"

namespace trainyard {

class Dice {
 public:
  explicit Dice(uint64_t seed) : draws_(seed, Purpose::workload) {}

  /// From `least` to `most`, both included.
  uint32_t between(uint32_t least, uint32_t most) {
    return least + draws_.below(most - least + 1, {count_++});
  }
  bool one_in(uint32_t count) { return between(1, count) == 1; }

  template <class Entry>
  std::string among(const Registry<Entry>& entries) {
    return entries[between(0, entries.size() - 1)].name;
  }

 private:
  Draws draws_;
  uint64_t count_ = 0;
};

/// Makes `rig` experiment number `index`. Consecutive numbers go through every scheduler with every
/// algorithm.
void roll(Rig& rig, uint32_t index);

/// Everything that reaches a result file, of the first so many `jobs` and of the links that `counts` picks.
std::string fingerprint(const Outcome& outcome, const Witness& witness, size_t jobs = SIZE_MAX,
                        const std::function<bool(LinkId)>& counts = nullptr);

}  // namespace trainyard
