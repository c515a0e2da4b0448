#include "transformer/gpu.hpp"

namespace trainyard {
namespace {

constexpr Bytes gibibytes(uint64_t count) {
  return {count << 30};
}

constexpr Bandwidth gigabytes_per_second(double count) {
  return Bandwidth::gbps(count * 8);
}

constexpr GpuFigures a100{.tflops = 312,
                          .memory = gibibytes(80),
                          .memory_bandwidth = gigabytes_per_second(2039),
                          .matmul_efficiency = 0.755,
                          .attention_efficiency = 0.365,
                          .memory_efficiency = 0.95,
                          .layer_overhead = Time::us(345),
                          .multiprocessors = 108,
                          .fp8_speedup = 0,
                          .launch_time = Time::us(710),
                          .update_overhead = Time::us(440),
                          .overlap_slowdown = 0.11,
                          .tensor_overhead = Time::us(3)};

constexpr GpuFigures h100{.tflops = 989,
                          .memory = gibibytes(80),
                          .memory_bandwidth = gigabytes_per_second(3350),
                          .matmul_efficiency = 0.65,
                          .attention_efficiency = 0.3,
                          .memory_efficiency = 0.95,
                          .layer_overhead = Time::us(50),
                          .multiprocessors = 132,
                          .fp8_speedup = 1.95,
                          .launch_time = Time::us(500),
                          .update_overhead = Time::us(4800),
                          .overlap_slowdown = 0.16,
                          .tensor_overhead = Time::us(28)};

constexpr GpuFigures b200{.tflops = 2250,
                          .memory = gibibytes(180),
                          .memory_bandwidth = gigabytes_per_second(7700),
                          .matmul_efficiency = 0.48,
                          .attention_efficiency = 0.425,
                          .memory_efficiency = 0.665,
                          .layer_overhead = Time::us(15),
                          .multiprocessors = 148,
                          .fp8_speedup = 1.95,
                          .launch_time = Time::us(1030),
                          .update_overhead = Time::us(720),
                          .overlap_slowdown = 0.37,
                          .tensor_overhead = Time::us(15)};

/// The H100's chip with other memory. Its kernels were measured with newer software.
GpuFigures h200() {
  GpuFigures gpu = h100;
  gpu.memory = gibibytes(141);
  gpu.memory_bandwidth = gigabytes_per_second(4800);
  gpu.matmul_efficiency = 0.705;
  gpu.attention_efficiency = 0.585;
  gpu.layer_overhead = Time::us(9);
  return gpu;
}

/// The B200's chip with more power.
GpuFigures gb200() {
  GpuFigures gpu = b200;
  gpu.tflops = 2500;
  gpu.memory = gibibytes(186);
  gpu.memory_bandwidth = gigabytes_per_second(8000);
  gpu.multiprocessors = 152;
  gpu.matmul_efficiency = 0.675;
  return gpu;
}

/// No run on it was found to fit to, so its software is taken to be like the H100's.
GpuFigures mi300x() {
  GpuFigures gpu = h100;
  gpu.tflops = 1307;
  gpu.memory = gibibytes(192);
  gpu.memory_bandwidth = gigabytes_per_second(5300);
  gpu.multiprocessors = 304;
  gpu.matmul_efficiency = 0.5;
  gpu.attention_efficiency = 0.25;
  gpu.memory_efficiency = 0.8;
  return gpu;
}

}  // namespace

const Registry<GpuEntry>& transformer_gpus() {
  static const Registry<GpuEntry> entries = {
      {"a100", "NVIDIA A100 SXM, 80 GB", a100},
      {"h100", "NVIDIA H100 SXM, 80 GB", h100},
      {"h200", "NVIDIA H200 SXM, 141 GB", h200()},
      {"b200", "NVIDIA B200 SXM, 180 GB", b200},
      {"gb200", "One GPU of an NVIDIA GB200, 186 GB", gb200()},
      {"mi300x", "AMD Instinct MI300X, 192 GB; its efficiencies are assumed", mi300x()},
  };
  return entries;
}

}  // namespace trainyard
