#pragma once

#include <array>

#include "network/packet/lanes.hpp"

namespace trainyard::packet {

/// Lays the lanes end to end, each as long as its share of recent events, so that a sort's bins fill evenly:
/// the core's lane may hold a fifth of a shard's events, and most lanes none.
class LaneShares {
 public:
  static constexpr int place_bits = 50;

  explicit LaneShares(Tick width) : width_(width) { share_out(); }

  /// Below `1 << place_bits`, and rising with `offset`, a time within the window.
  uint64_t place(uint8_t lane, uint64_t offset) const {
    return stretches_[lane].first + offset * stretches_[lane].per_tick;
  }

  void count(uint8_t lane) {
    ++counts_[lane];
    ++total_;
  }

  /// May move all places.
  void follow_counts() {
    if (total_ >= enough_counts) share_out();
  }

 private:
  static constexpr uint64_t enough_counts = 32 * Lanes::count;

  struct Stretch {
    uint64_t first = 0;
    uint64_t per_tick = 0;
  };

  void share_out() {
    const uint64_t per_count = (uint64_t{1} << place_bits) / width_ / (total_ + Lanes::count);
    uint64_t first = 0;
    total_ = 0;
    for (size_t lane = 0; lane < Lanes::count; ++lane) {
      stretches_[lane] = {first, (counts_[lane] + uint64_t{1}) * per_count};
      first += stretches_[lane].per_tick * width_;
      total_ += counts_[lane] /= 2;
    }
  }

  std::array<Stretch, Lanes::count> stretches_;
  std::array<uint32_t, Lanes::count> counts_{};
  uint64_t total_ = 0;
  uint64_t width_;
};

}  // namespace trainyard::packet
