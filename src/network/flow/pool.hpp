#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace trainyard::flow {

/// Numbered entries that are used again as they were left, so that they keep their memory.
template <class Entry>
class Pool {
 public:
  /// May move all entries.
  uint32_t take() {
    if (spare_.empty()) {
      entries_.emplace_back();
      return entries_.size() - 1;
    }
    const uint32_t index = spare_.back();
    spare_.pop_back();
    return index;
  }

  void give_back(uint32_t index) { spare_.push_back(index); }
  size_t size() const { return entries_.size(); }
  bool none_taken() const { return spare_.size() == entries_.size(); }

  Entry& operator[](uint32_t index) { return entries_[index]; }
  const Entry& operator[](uint32_t index) const { return entries_[index]; }

 private:
  std::vector<Entry> entries_;
  std::vector<uint32_t> spare_;
};

}  // namespace trainyard::flow
