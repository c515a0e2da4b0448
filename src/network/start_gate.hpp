#pragma once

#include <vector>

#include "collectives/routed_plan.hpp"

namespace trainyard {

/// For networks that move a collective as a whole: it sets off once every member that sends has started it,
/// and arrives on all that receive at once.
class StartGate {
 public:
  explicit StartGate(const RoutedPlan& plan) : sends_(plan.members.size(), !plan.trees.empty()) {
    std::vector<uint8_t> receives = sends_;
    for (const Channel& channel : plan.channels) sends_[channel.from] = receives[channel.to] = 1;
    receivers_.reserve(receives.size());
    for (MemberId member = 0; member < sends_.size(); ++member) {
      senders_ += sends_[member];
      if (receives[member]) receivers_.push_back(member);
    }
  }

  /// Counts a member's start, and says whether a collective sets off with it.
  bool opens_with(MemberId member) {
    if (!sends_[member] || ++started_ < senders_) return false;
    started_ = 0;
    return true;
  }

  const std::vector<MemberId>& receivers() const { return receivers_; }

 private:
  std::vector<uint8_t> sends_;
  std::vector<MemberId> receivers_;
  uint32_t senders_ = 0;
  uint32_t started_ = 0;
};

}  // namespace trainyard
