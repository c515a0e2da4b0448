#pragma once

#include "transformer/examples.hpp"
#include "transformer/recipe.hpp"
#include "transformer/stand_in_network.hpp"

namespace trainyard {

/// A layer takes 1 ms forward and 2 ms backward, and nothing else takes time.
inline const GpuFigures metronome{1e18, {}, {1e30}, 1, 1, 1, Time::ms(1)};

inline Settings steady(NetworkModel model = NetworkModel::flow) {
  Settings settings;
  settings.training.jitter = 0;
  settings.network.model = model;
  return settings;
}

inline Allocation workers_of(uint32_t gpus_each, uint64_t gpus) {
  Allocation allocation;
  for (WorkerId worker = 0; worker < gpus / gpus_each; ++worker) allocation.push_back({worker, gpus_each});
  return allocation;
}

/// With a tensor group on each worker, so that all else crosses the network.
inline Played play_spread(const Architecture& model, const Layout& layout, Time delay = {},
                          const Settings& settings = steady(), const GpuFigures& gpu = metronome) {
  const auto recipe = transformer_recipe(model, layout, gpu, settings);
  return play(*recipe, workers_of(layout.tensor, layout.gpus), settings, 1, delay);
}

inline double bytes_per_gpu(const Architecture& model, const Layout& layout, Traffic traffic) {
  return transformer_recipe(model, layout, metronome, {})
      ->facts()
      .bytes_per_gpu.value()[static_cast<size_t>(traffic)];
}

inline Time exposed(const Played& played, Traffic traffic) {
  return played.figures.exposed[static_cast<size_t>(traffic)] / played.processes;
}

}  // namespace trainyard
