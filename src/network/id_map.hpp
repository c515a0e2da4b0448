#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace trainyard {

/// A hash table for sparse 32-bit ids, with linear probing. Unlike std::unordered_map, it neither allocates
/// for each entry nor divides for each look-up.
template <class Value>
class IdMap {
 public:
  /// `id` must be there.
  Value& at(uint32_t id) { return slots_[slot_of(id)].value; }

  /// The value of `id`, which `make()` gives if it is new.
  template <class Make>
  Value& find_or_add(uint32_t id, Make make) {
    reserve(size_ + 1);
    Slot& slot = slots_[slot_of(id)];
    if (slot.id == vacant) {
      slot = {id, make()};
      ++size_;
    }
    return slot.value;
  }

  Value& add(uint32_t id, Value value) {
    return find_or_add(id, [&] { return std::move(value); });
  }

  /// `id` must be there.
  Value remove(uint32_t id) {
    size_t hole = slot_of(id);
    Value value = std::move(slots_[hole].value);
    // Entries that had to go past the hole would no longer be found.
    for (size_t slot = (hole + 1) & mask_; slots_[slot].id != vacant; slot = (slot + 1) & mask_)
      if (((slot - home_of(slots_[slot].id)) & mask_) >= ((slot - hole) & mask_))
        slots_[std::exchange(hole, slot)] = std::move(slots_[slot]);
    slots_[hole].id = vacant;
    --size_;
    return value;
  }

  void reserve(size_t count) {
    if (2 * count <= slots_.size()) return;
    std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(std::bit_ceil(2 * count)));
    mask_ = slots_.size() - 1;
    shift_ = std::countl_zero(uint64_t{mask_});
    for (Slot& slot : old)
      if (slot.id != vacant) slots_[slot_of(slot.id)] = std::move(slot);
  }

 private:
  static constexpr uint32_t vacant = UINT32_MAX;

  struct Slot {
    uint32_t id = vacant;
    Value value{};
  };

  /// Fibonacci hashing, which spreads runs of ids evenly.
  size_t home_of(uint32_t id) const { return id * uint64_t{0x9e3779b97f4a7c15} >> shift_; }

  size_t slot_of(uint32_t id) const {
    size_t slot = home_of(id);
    while (slots_[slot].id != id && slots_[slot].id != vacant) slot = (slot + 1) & mask_;
    return slot;
  }

  std::vector<Slot> slots_;
  size_t size_ = 0;
  size_t mask_ = 0;
  int shift_ = 0;
};

}  // namespace trainyard
