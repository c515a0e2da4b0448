#pragma once

#include <span>
#include <vector>

#include "network/packet/steps.hpp"

namespace trainyard::packet {

/// A contribution to a slot of `join`, or a sum of some.
struct Part {
  Join* join = nullptr;
  Tick arrival = 0;
  Packet packet;
};

/// Adds parts to their slots, a batch at a time: slots are seldom in the cache, and a loop of their own waits
/// for many at once. What it returns is valid until its next call.
class Adder {
 public:
  [[gnu::always_inline]] void put(Join& join, Tick arrival, const Packet& packet) {
    __builtin_prefetch(&join);
    if (count_ == batch_.size()) [[unlikely]]
      grow();
    Part& part = batch_[count_++];
    part.join = &join;
    part.arrival = arrival;
    part.packet = packet;
  }

  bool empty() const { return count_ == 0; }

  /// Takes the batch as contributions from this shard's ports, and returns the shard's parts that they
  /// finish.
  std::span<const Part> add_contributions(bool priorities);

  /// Takes the batch as other shards' parts, and returns the sums that they finish.
  std::span<const Part> add_parts(bool priorities);

  /// Counts what `add_contributions` has returned, and returns the sums that this finishes.
  std::span<const Part> count_own(std::span<const Part> parts);

 private:
  void grow();

  std::vector<Part> batch_;  ///< The first `count_`; push_back is not inlined.
  size_t count_ = 0;
  std::vector<Part> finished_;
};

}  // namespace trainyard::packet
