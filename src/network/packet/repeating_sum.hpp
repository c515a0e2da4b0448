#pragma once

#include <vector>

#include "network/packet/step.hpp"
#include "network/packet/switch_memory.hpp"

namespace trainyard::packet {

/// One switch's part of an aggregation tree, where packets may be lost and repeated.
class alignas(64) RepeatingSum {
 public:
  /// `result` is the step of a result from the parent, and must outlive it. Its exits lead to each child, and
  /// then to the parent, if there is one.
  RepeatingSum(uint32_t slots, uint32_t children, const Step& result)
      : result_(&result), memory_(slots, children) {}

  /// `contribution` is the step of the next child's packets. They are added in order of address.
  void add_child(const Step& contribution) { contributions_.push_back(&contribution); }

  /// Takes a result or a contribution, in order of time.
  void handle(const Event& event);

  /// The first copies of contributions.
  uint64_t accepted() const { return accepted_; }

 private:
  void keep_and_send_down(Tick now, Packet packet);

  const Step* result_;
  std::vector<const Step*> contributions_;
  SwitchMemory memory_;
  uint64_t accepted_ = 0;
};

}  // namespace trainyard::packet
