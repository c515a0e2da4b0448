#include "collectives/compressor.hpp"

#include <algorithm>

namespace trainyard {

Compressor::Compressor(const Settings& settings, DrawOrigin origin, uint32_t communicator)
    : settings_(settings.collective),
      draws_(settings.seed, Purpose::compression),
      origin_(origin),
      communicator_(communicator) {}

bool Compressor::draw(uint32_t layer, bool last, double chance) {
  LayerCount& count = layer_counts_[layer];
  const Draws::Counter counter = {origin_.draws_as, uint64_t{communicator_} << 32 | layer,
                                  origin_.first_iteration + count.requests, count.chunks};
  count = last ? LayerCount{count.requests + 1} : LayerCount{count.requests, count.chunks + 1};
  return draws_.uniform(counter) < chance;
}

uint64_t Compressor::size_after(uint64_t elements) const {
  return std::max<uint64_t>(1,
                            static_cast<uint64_t>(static_cast<double>(elements) / settings_.compress_ratio));
}

Time Compressor::time_for(uint64_t elements) const {
  return Time::from_ps(static_cast<double>(elements) / settings_.compress_elements_per_ns * 1000);
}

}  // namespace trainyard
