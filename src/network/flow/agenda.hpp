#pragma once

#include <algorithm>
#include <bit>
#include <vector>

#include "core/errors.hpp"
#include "core/time.hpp"

namespace trainyard::flow {

/// When each of some numbered things is next due, as a Time from 0 or as a double. It is a knock-out
/// tournament, which unlike a heap takes a change without a branch to guess.
template <class Moment>
class Agenda {
 public:
  /// `never` is later than all that will be set.
  explicit Agenda(Moment never) : never_(never) {}

  Moment next_time() const { return keys_[1] == absent ? never_ : time_of(keys_[1] >> 2 * field_bits); }
  uint32_t next() const { return static_cast<uint32_t>(keys_[1]) & field_mask; }

  /// Ties go to the lowest `turn`, which wraps round at some millions, and then to the lowest number.
  void set(uint32_t number, Moment at, uint32_t turn = 0) {
    put(number, rank_of(at) << 2 * field_bits | uint64_t{turn & field_mask} << field_bits | number);
  }

  void remove(uint32_t number) { put(number, absent); }

  bool contains(uint32_t number) const { return number < keys_.size() / 2 && key_of(number) != absent; }

  /// Of a number that it contains.
  Moment time(uint32_t number) const { return time_of(key_of(number) >> 2 * field_bits); }

  /// The numbers that it contains and that are `wanted`, in the order in which they are due.
  template <class Predicate>
  std::vector<uint32_t> in_order(Predicate wanted) const {
    std::vector<uint32_t> numbers;
    for (uint32_t number = 0; number < keys_.size() / 2; ++number)
      if (contains(number) && wanted(number)) numbers.push_back(number);
    std::sort(numbers.begin(), numbers.end(),
              [this](uint32_t a, uint32_t b) { return key_of(a) < key_of(b); });
    return numbers;
  }

 private:
  using Key = __uint128_t;
  static constexpr Key absent = ~Key{0};
  static constexpr int field_bits = 24;
  static constexpr uint32_t field_mask = (1U << field_bits) - 1;
  static constexpr uint64_t sign = uint64_t{1} << 63;

  /// A nearly starved fluid may be due in more than the 38,000 years that fit.
  static Key rank_of(Time at) {
    return std::min(static_cast<Key>(at.ticks()), (absent >> 2 * field_bits) - 1);
  }
  static Key rank_of(double at) {
    return at < 0 ? ~std::bit_cast<uint64_t>(at) : std::bit_cast<uint64_t>(at) | sign;
  }
  static Moment time_of(Key rank) {
    if constexpr (std::is_same_v<Moment, Time>) {
      return Time::ps(static_cast<Time::Ticks>(rank));
    } else {
      const auto bits = static_cast<uint64_t>(rank);
      return std::bit_cast<double>(bits < sign ? ~bits : bits ^ sign);
    }
  }

  Key key_of(uint32_t number) const { return keys_[keys_.size() / 2 + number]; }

  void put(uint32_t number, Key key) {
    while (number >= keys_.size() / 2) [[unlikely]] grow_towards(number);
    Key* const keys = keys_.data();
    size_t node = keys_.size() / 2 + number;
    for (; node > 1; node /= 2) {
      keys[node] = key;
      const Key rival = keys[node ^ 1];
      key = rival < key ? rival : key;
    }
    keys[1] = key;
  }

  void grow_towards(uint32_t number) {
    if (number > field_mask)
      throw InputError({},
                       "the flow model's limit of 16 million transfers under way is passed; use fewer "
                       "workers in an all-to-all, or fewer such jobs at once");
    const size_t leaves = keys_.size();
    keys_.resize(2 * leaves, absent);
    std::copy_n(&keys_[leaves / 2], leaves / 2, &keys_[leaves]);
    for (size_t node = leaves - 1; node > 0; --node)
      keys_[node] = std::min(keys_[2 * node], keys_[2 * node + 1]);
  }

  Moment never_;
  /// A binary tree from 1. Its second half are the leaves, by number.
  std::vector<Key> keys_ = {absent, absent};
};

}  // namespace trainyard::flow
