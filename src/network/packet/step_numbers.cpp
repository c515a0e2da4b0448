#include "network/packet/step_numbers.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "network/packet/event.hpp"

namespace trainyard::packet {

StepId StepNumbers::take(size_t count) {
  in_use_ += count;
  const auto fitting =
      std::find_if(free_.begin(), free_.end(), [count](const auto& run) { return run.second >= count; });
  if (fitting == free_.end()) {
    if (end_ + count > size_t{1} << Event::step_bits)
      throw InputError(
          {}, "the running jobs' routes are too many for the packet network; use network.model: flow");
    end_ += count;
    return static_cast<StepId>(end_ - count);
  }
  const auto [first, available] = *fitting;
  free_.erase(fitting);
  if (available > count) free_.emplace(first + count, available - count);
  return static_cast<StepId>(first);
}

void StepNumbers::retire(StepId first, size_t count) {
  if (count == 0) return;
  resting_.emplace(first, count);
  resting_count_ += count;
  in_use_ -= count;
}

void StepNumbers::recycle() {
  free_.merge(resting_);
  resting_count_ = 0;
  for (auto run = free_.begin(); run != free_.end(); ++run)
    for (auto next = std::next(run); next != free_.end() && next->first == run->first + run->second;) {
      run->second += next->second;
      next = free_.erase(next);
    }
}

}  // namespace trainyard::packet
