#pragma once

#include <map>

#include "network/packet/packet.hpp"

namespace trainyard::packet {

/// Hands out runs of step numbers. Every shard asks alike, and so gets the same numbers.
class StepNumbers {
 public:
  /// Returns the first of `count` numbers. Throws InputError if there are not that many.
  StepId take(size_t count);

  /// Gives numbers back. Packets may still be bound for them, so they rest until `recycle`.
  void retire(StepId first, size_t count);

  /// Whether enough numbers rest to pay for a search for their packets.
  bool worth_recycling() const { return resting_count_ >= least_recycled && 2 * resting_count_ >= in_use_; }

  /// Frees the resting numbers, for which no packet may be bound any more.
  void recycle();

  /// One more than the highest number ever taken.
  size_t end() const { return end_; }

 private:
  static constexpr size_t least_recycled = size_t{1} << 14;

  using Runs = std::map<size_t, size_t>;  ///< From the first number to the count.
  Runs free_;
  Runs resting_;
  size_t resting_count_ = 0;
  size_t in_use_ = 0;
  size_t end_ = 0;
};

}  // namespace trainyard::packet
