#include "workload/profile_scaling.hpp"

#include <algorithm>
#include <cmath>

#include "transformer/gpu.hpp"
#include "workload/profiles.hpp"

namespace trainyard {
namespace {

/// All 0 for an unknown name.
GpuFigures figures_of(const std::string& name) {
  // No transformer runs on a V100, so its data sheet is only here.
  if (name == "v100") return {.tflops = 125, .memory_bandwidth = Bandwidth::gbps(900 * 8)};
  const std::string chip = name == "a100_match_v100_bs" ? "a100" : name;
  const auto entry = std::ranges::find(transformer_gpus(), chip, &GpuEntry::name);
  return entry == transformer_gpus().end() ? GpuFigures() : entry->figures;
}

/// A profile does not say which kernels wait for arithmetic and which for memory, so both count alike.
double speed_of(const GpuSettings& gpu) {
  const GpuFigures known = figures_of(gpu.name);
  const Bandwidth bandwidth = gpu.memory_bandwidth.value_or(known.memory_bandwidth);
  return std::sqrt(gpu.tflops.value_or(known.tflops) * bandwidth.bits_per_second);
}

}  // namespace

std::optional<ProfileOnGpu> profile_on_gpu(const std::string& model, const GpuSettings& gpu) {
  const auto& by_gpu = built_in_profiles().at(model);
  if (const auto measured = by_gpu.find(gpu.name); measured != by_gpu.end())
    return ProfileOnGpu{measured->second};
  const double speed = speed_of(gpu);
  if (speed == 0) return {};

  // Of the two A100 profiles this takes the first, which has the A100's own batch sizes.
  const auto factor_from = [&](const std::string& measured) { return speed_of({.name = measured}) / speed; };
  const auto nearest = std::ranges::min_element(
      by_gpu, {}, [&](const auto& measured) { return std::abs(std::log(factor_from(measured.first))); });
  ProfileOnGpu profile = {nearest->second, nearest->first, factor_from(nearest->first)};
  for (Layer& layer : profile.layers)
    for (Time* time : {&layer.forward, &layer.backward, &layer.update})
      *time = time->scaled(profile.time_factor);
  return profile;
}

}  // namespace trainyard
