#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "network/packet/packet.hpp"

namespace trainyard::packet {

/// The sequence numbers seen so far: all before `prefix()`, and after a loss or an overtaking some beyond it.
class SequenceSet {
 public:
  uint64_t prefix() const { return prefix_; }

  uint64_t size() const { return prefix_ + beyond_count_; }

  /// Adds `sequence`, and says whether it was new.
  bool insert(uint32_t sequence) {
    if (sequence != static_cast<uint32_t>(prefix_) || beyond_count_ != 0) [[unlikely]]
      return insert_out_of_order(sequence);
    ++prefix_;
    return true;
  }

  /// For a set with none beyond its prefix.
  void insert_all_before(uint32_t sequence) { prefix_ += sequence - static_cast<uint32_t>(prefix_); }

  bool contains(uint32_t sequence) const;

 private:
  bool insert_out_of_order(uint32_t sequence);
  size_t place(uint64_t number) const { return number & (beyond_.size() - 1); }

  uint64_t prefix_ = 0;
  uint64_t beyond_count_ = 0;
  std::vector<uint8_t> beyond_;  ///< A ring of flags whose size is a power of two.
};

}  // namespace trainyard::packet
