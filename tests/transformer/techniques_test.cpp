#include <gtest/gtest.h>

#include <cmath>

#include "transformer/compute_model.hpp"
#include "transformer/estimate.hpp"
#include "transformer/playing.hpp"

namespace trainyard {
namespace {

/// Does one FLOP a microsecond, and nothing else takes time. A layer of `small_llama` has 16 × 2 × 16,384 =
/// 524,288 FLOPs of projections, 16 × 8 × 256 = 32,768 of attention and 786,432 of MLP; the head has 204,800.
const GpuFigures abacus{1e-6, {}, {1e30}, 1, 1, 1, Time()};

void expect_microseconds(Time time, double expected) {
  EXPECT_NEAR(time.seconds() * 1e6, expected, 1e-3);
}

Settings with_nvlink(double bytes_per_microsecond) {
  Settings settings = steady();
  settings.cluster.intra_worker.bandwidth = Bandwidth{8e6 * bytes_per_microsecond};
  return settings;
}

TEST(Fp8, SpeedsUpTheLayersProductsAndNothingElse) {
  GpuFigures gpu = abacus;
  gpu.fp8_speedup = 2;
  const Played played = play_spread(small_llama(1), {.precision = Precision::fp8}, {}, steady(), gpu);
  expect_microseconds(played.end, 3 * (524'288 + 786'432) / 2.0 + 3.75 * 32'768 + 3 * 204'800);
}

TEST(SelectiveRecomputation, RepeatsAttentionAlone) {
  const auto end = [](Recompute recompute) {
    return play_spread(small_llama(3), {.recompute = recompute}, {}, steady(), abacus).end;
  };
  expect_microseconds(end(Recompute::selective) - end(Recompute::none), 3 * 32'768);
}

TEST(Context, PassesKeysAndValuesRoundBesideAttention) {
  // Keys and values are 2 × 2,048 bytes forward, and twice that backward. Each of two GPUs has half the
  // tokens, and half of its attention, 8,192 us forward and 2.75 times that backward, is on its own keys.
  const Layout layout{.gpus = 2, .context = 2};
  Played played = play_spread(small_llama(1), layout, Time::us(10'000), steady(), abacus);
  EXPECT_EQ(played.elements[Operation::all_gather], 3 * 1024);
  EXPECT_EQ(bytes_per_gpu(small_llama(1), layout, Traffic::context), 3 * 4096 / 2);
  expect_microseconds(exposed(played, Traffic::context), 10'000 - 8'192);
  // Its GPUs hold the same weights: 41,088 + 12,864 parameters.
  EXPECT_EQ(played.elements[Operation::all_reduce], 53'952 / 2);
}

TEST(Tensor, OverlapHidesNineTenthsBehindTheProducts) {
  // Two GPUs each send 2,048 bytes, six times. The embedding has no product.
  const Layout layout{.gpus = 2, .tensor = 2, .overlap_tensor = true};
  const Played played = play_spread(small_llama(1), layout, {}, with_nvlink(1), abacus);
  expect_microseconds(exposed(played, Traffic::tensor), 2048 + 5 * 204.8);
}

TEST(Tensor, AParallelLayerReducesOnceEachWay) {
  Architecture model = small_llama(1);
  model.layers[0].is_parallel = true;
  EXPECT_EQ(bytes_per_gpu(model, {.gpus = 2, .tensor = 2}, Traffic::tensor), 4 * 2048);
}

TEST(Tensor, AGroupAcrossWorkersWaitsForTheNetwork) {
  Settings settings = steady();
  settings.cluster.gpus_per_worker = 2;
  const auto recipe = transformer_recipe(small_llama(1), {.gpus = 4, .tensor = 4}, metronome, settings);
  EXPECT_EQ(recipe->gpu_group(), 2);
  Played played = play(*recipe, workers_of(2, 4), settings, 1, Time::ms(1));
  EXPECT_EQ(played.elements[Operation::all_reduce], 6 * 512);
  EXPECT_EQ(played.end, Time::ms(3 + 6));

  // In one NVLink domain it sends 1.5 × 2,048 bytes over NVLink instead.
  settings.cluster.scale_up_workers = 2;
  settings.cluster.intra_worker.bandwidth = Bandwidth{8e6};
  played = play(*recipe, workers_of(2, 4), settings, 1);
  EXPECT_EQ(played.elements[Operation::all_reduce], 0);
  EXPECT_EQ(exposed(played, Traffic::tensor), Time::us(3072) * 6);
}

TEST(Tensor, EachOtherGpuAddsItsOverhead) {
  GpuFigures gpu = metronome;
  gpu.tensor_overhead = Time::us(10);
  const Played played = play_spread(small_llama(1), {.gpus = 4, .tensor = 4}, {}, steady(), gpu);
  EXPECT_EQ(exposed(played, Traffic::tensor), Time::us(10) * 6 * 3);
}

TEST(HybridSharding, GathersInsideAGroupAndReducesShardsAcross) {
  // 47,520 elements, in two groups of four with three micro-batches. Each of four shards is reduced once.
  const Layout layout{.gpus = 8, .global_batch = 24, .zero = 3, .shard_group = 4};
  const std::map<Operation, uint64_t> expected = {{Operation::all_gather, 2 * 6 * 47'520},
                                                  {Operation::reduce_scatter, 2 * 3 * 47'520},
                                                  {Operation::all_reduce, 47'520}};
  EXPECT_EQ(play_spread(small_llama(2), layout).elements, expected);
  EXPECT_EQ(bytes_per_gpu(small_llama(2), layout, Traffic::data), (9 * 0.75 + 0.25) * 190'080);
}

TEST(Experts, MayBeDealtToTheGpusOfATensorGroup) {
  // Eight GPUs have one whole expert each, and a quarter of a replica's 16 × 2 tokens of 128 bytes.
  const Layout layout{.gpus = 8, .global_batch = 2, .tensor = 4, .expert = 8, .sequence_parallel = true};
  EXPECT_EQ(bytes_per_gpu(small_mixtral(1), layout, Traffic::expert), 4 * 1024 * 7 / 8);
  EXPECT_EQ(bytes_per_gpu(small_mixtral(1), layout, Traffic::data), 2 * 29'888 / 4);
  EXPECT_EQ(bytes_per_gpu(small_mixtral(1), layout, Traffic::tensor), 4 * 3072);
}

TEST(Experts, TheBusiestSetsThePaceButAddsNoFlops) {
  Layout layout{.gpus = 4, .global_batch = 4, .expert = 4};
  const auto even = transformer_recipe(small_mixtral(1), layout, abacus, {});
  layout.expert_imbalance = 1.5;
  const auto uneven = transformer_recipe(small_mixtral(1), layout, abacus, {});
  expect_microseconds(uneven->ideal_time(1) - even->ideal_time(1), 0.5 * 3 * 2 * 786'432);
  EXPECT_EQ(uneven->facts().flops_per_iteration, even->facts().flops_per_iteration);
}

TEST(Experts, OverlapLeavesOnlyTheLastAllToAllOfAPassExposed) {
  Layout layout{.gpus = 4, .global_batch = 4, .expert = 4};
  const auto waited = [&] {
    return exposed(play_spread(small_mixtral(3), layout, Time::ms(1), steady(), abacus), Traffic::expert);
  };
  EXPECT_EQ(waited(), Time::ms(12));
  // Forward, the head hides the last one too, and backward the first layer's attention does.
  layout.overlap_expert = true;
  EXPECT_EQ(waited(), Time());
  layout = {.gpus = 8, .global_batch = 4, .pipeline = 2, .expert = 4, .overlap_expert = true};
  EXPECT_EQ(waited() * 2, Time::ms(1));
}

TEST(Overlap, TakesItsShareFromTheComputeBesideIt) {
  // Each bucket's 2 bytes a parameter go at 100 a microsecond. The head's and both layers' are ready at 2, 4
  // and 6 ms, and only the first two have compute beside them.
  GpuFigures gpu = metronome;
  gpu.overlap_slowdown = 0.25;
  const Settings settings = with_nvlink(100);
  const auto recipe = transformer_recipe(small_llama(2), {.gpus = 2, .global_batch = 2}, gpu, settings);
  expect_microseconds(play(*recipe, {{0, 2}}, settings, 1).figures.compute, 6000 + 0.25 * (129.28 + 821.76));
}

TEST(Pipeline, TakesTheLayersThatItIsGiven) {
  const Layout layout{.gpus = 3, .pipeline = 3, .layers_per_stage = {3, 0, 1}};
  std::vector<Time> compute(3);
  for (const IterationRecord& record : play_spread(small_llama(4), layout).records)
    compute[record.rank] = record.figures.compute;
  EXPECT_EQ(compute, (std::vector{Time::ms(9), Time(), Time::ms(3)}));
}

TEST(Software, ASlowHostAndTheUpdatesOverheadAddTime) {
  GpuFigures gpu = metronome;
  gpu.launch_time = Time::ms(1);
  gpu.update_overhead = Time::s(25);  // For the layer's 41,088 parameters, of 25 million.
  expect_microseconds(transformer_recipe(small_llama(1), {}, gpu, {})->ideal_time(1),
                      3000 * std::pow(2, 0.25) + 41'088);
}

TEST(Kernels, ASmallProductLeavesMultiprocessorsIdle) {
  // 0.35 waves of 10 tiles, each of 2 × 128 × 256 × 64 FLOPs.
  GpuFigures gpu = abacus;
  gpu.multiprocessors = 10;
  expect_microseconds(ComputeModel(small_llama(1), {}, gpu).head().forward, 204'800 + 3.5 * 4'194'304);
}

TEST(Layouts, AShardGroupIsABlockToKeepInADomain) {
  const Layout layout{.gpus = 256, .tensor = 2, .zero = 3, .shard_group = 32};
  EXPECT_EQ(std::pair(layout.gpu_block(72), layout.gpu_block(63)), std::pair(uint64_t{64}, uint64_t{2}));
}

TEST(Estimate, OfALongPipelineIsItsPassesAndItsBubble) {
  // 24 layers on 4 stages are 18 ms a micro-batch, and the bubble is 3 × 18 ms / 2 virtual stages.
  const Settings settings = steady(NetworkModel::ideal);
  const Layout layout{.gpus = 16, .global_batch = 4000, .pipeline = 4, .virtual_stages = 2};
  const IterationFigures figures = estimate_iteration(small_llama(24), layout, metronome, {settings, "ring"});
  expect_microseconds(figures.full, 1000 * 18'000 + 27'000);
  expect_microseconds(figures.bubble, 27'000);
}

}  // namespace
}  // namespace trainyard
