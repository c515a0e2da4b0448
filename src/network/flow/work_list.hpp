#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace trainyard::flow {

/// Numbers that wait to be looked at, oldest first, and each at most once.
class WorkList {
 public:
  /// Makes room for the numbers below `count`. It must be empty.
  void reserve(size_t count) {
    if (count < listed_.size()) return;
    listed_.resize(std::bit_ceil(count + 1));
    ring_.resize(listed_.size());
    mask_ = ring_.size() - 1;
  }

  size_t size() const { return tail_ - head_; }

  /// Without a branch, since `wanted` is hard to guess.
  void add_if(bool wanted, uint32_t number) {
    const uint32_t added = static_cast<uint32_t>(wanted) & ~listed_[number];
    listed_[number] |= added;
    ring_[tail_ & mask_] = number;
    tail_ += added;
  }

  uint32_t take() {
    const uint32_t number = ring_[head_++ & mask_];
    listed_[number] = 0;
    return number;
  }

 private:
  std::vector<uint32_t> ring_;
  std::vector<uint32_t> listed_;  ///< By number: 0 or 1.
  size_t mask_ = 0;
  size_t head_ = 0;
  size_t tail_ = 0;
};

}  // namespace trainyard::flow
