#include "transformer/gpu.hpp"

namespace trainyard {
namespace {

constexpr Bytes gibibytes(uint64_t count) {
  return {count << 30};
}

constexpr Bandwidth gigabytes_per_second(double count) {
  return Bandwidth::gbps(count * 8);
}

}  // namespace

const Registry<GpuEntry>& transformer_gpus() {
  static const Registry<GpuEntry> entries = {
      {"a100",
       "NVIDIA A100 SXM, 80 GB",
       {312, gibibytes(80), gigabytes_per_second(2039), 0.73, 0.6, 0.86, Time::us(17), 108, 0}},
      {"h100",
       "NVIDIA H100 SXM, 80 GB",
       {989, gibibytes(80), gigabytes_per_second(3350), 0.7, 0.57, 0.9, Time::us(17), 132}},
      {"h200",
       "NVIDIA H200 SXM, 141 GB",
       {989, gibibytes(141), gigabytes_per_second(4800), 0.7, 0.57, 0.9, Time::us(17), 132}},
      {"b200",
       "NVIDIA B200 SXM, 180 GB",
       {2250, gibibytes(180), gigabytes_per_second(7700), 0.7, 0.5, 0.9, Time::us(17), 148}},
      {"gb200",
       "NVIDIA GB200, one GPU of the superchip, 186 GB",
       {2500, gibibytes(186), gigabytes_per_second(8000), 0.7, 0.5, 0.9, Time::us(17), 152}},
      {"mi300x",
       "AMD Instinct MI300X, 192 GB",
       {1307, gibibytes(192), gigabytes_per_second(5300), 0.5, 0.3, 0.8, Time::us(17), 304}},
  };
  return entries;
}

}  // namespace trainyard
