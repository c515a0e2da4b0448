#include <gtest/gtest.h>

#include <random>

#include "transformer/playing.hpp"
#include "transformer/schedule.hpp"

namespace trainyard {
namespace {

std::string order_of(const Layout& layout, uint64_t stage) {
  std::string text;
  PassOrder order(layout, stage);
  while (const auto pass = order.next())
    text +=
        std::string(1, (pass->backward ? "AB" : "ab")[pass->chunk]) + std::to_string(pass->micro_batch) + " ";
  return text;
}

TEST(PassOrder, WarmsUpThenAlternates) {
  const Layout plain{.gpus = 3, .global_batch = 4, .pipeline = 3};
  EXPECT_EQ(order_of(plain, 0), "a0 a1 a2 A0 a3 A1 A2 A3 ");
  EXPECT_EQ(order_of(plain, 2), "a0 A0 a1 A1 a2 A2 a3 A3 ");
  // The last stage warms up with (chunks - 1) × stages = 2 passes.
  const Layout interleaved{.gpus = 2, .global_batch = 4, .pipeline = 2, .virtual_stages = 2};
  EXPECT_EQ(order_of(interleaved, 1), "a0 a1 b0 B0 b1 B1 a2 A0 a3 A1 b2 B2 b3 B3 A2 A3 ");
}

TEST(Pipeline, BubbleIsStagesLessOneOverVirtualStages) {
  // 24 layers on 4 stages are 18 ms per stage and micro-batch. 8 micro-batches take 144 ms, and the bubble is
  // (4 - 1) × 18 ms / virtual stages.
  for (const uint64_t chunks : {1, 2, 3, 6}) {
    const Layout layout{.gpus = 4, .global_batch = 8, .pipeline = 4, .virtual_stages = chunks};
    const Played played = play_spread(small_llama(24), layout);
    EXPECT_EQ(played.end, Time::ms(144) + Time::ms(54) / chunks);
    for (const IterationRecord& record : played.records)
      EXPECT_EQ(record.figures.bubble, Time::ms(54) / chunks);
    EXPECT_EQ(exposed(played, Traffic::pipeline), Time());
  }
}

TEST(Pipeline, TransfersAreExposedAndNoBubble) {
  // One micro-batch on two stages of 3 ms: across, back, and the gradients' norm across again, at 5 ms each.
  const Played played = play_spread(small_llama(2), {.gpus = 2, .pipeline = 2}, Time::ms(5));
  EXPECT_EQ(played.end, Time::ms(6 + 15));
  EXPECT_EQ(played.figures.bubble, Time::ms(3 + 3));
  EXPECT_EQ(exposed(played, Traffic::pipeline) * 2, Time::ms(10 + 15));
}

TEST(Pipeline, InnerStagesTakeTheLayersLeftOver) {
  const auto layers_by_stage = [](uint64_t layers) {
    std::vector<int> counts(4);
    for (const IterationRecord& record : play_spread(small_llama(layers), {.gpus = 4, .pipeline = 4}).records)
      counts[record.rank] = static_cast<int>(record.figures.compute.ticks() / Time::ms(3).ticks());
    return counts;
  };
  EXPECT_EQ(layers_by_stage(2), (std::vector{0, 1, 1, 0}));
  EXPECT_EQ(layers_by_stage(9), (std::vector{2, 3, 2, 2}));
  EXPECT_EQ(layers_by_stage(10), (std::vector{2, 3, 3, 2}));
  EXPECT_EQ(layers_by_stage(11), (std::vector{3, 3, 3, 2}));
}

TEST(Pipeline, SendsEachActivationOnceEachWay) {
  // 3 cuts between 4 pieces, 4 micro-batches of 512 elements, both ways; and one element of norm.
  const Layout layout{.gpus = 4, .global_batch = 4, .tensor = 2, .pipeline = 2, .virtual_stages = 2};
  EXPECT_EQ(play_spread(small_llama(4), layout).elements[Operation::send], 3 * 4 * 512 * 2 + 1);
  EXPECT_EQ(bytes_per_gpu(small_llama(4), layout, Traffic::pipeline), 3 * 4 * 2048 * 2 / 4);
}

TEST(Tensor, ReducesFourTimesALayerAndSixWithRecomputation) {
  // An all-reduce among 4 sends 1.5 × 2,048 bytes: at 1 byte a microsecond, and with 6 steps of 1 us, 3,078
  // us. The embedding and the head add one each.
  Settings settings = steady();
  settings.cluster.intra_worker = {Bandwidth{8e6}, Time::us(1)};
  Layout layout{.gpus = 4, .tensor = 4};
  EXPECT_EQ(bytes_per_gpu(small_llama(3), layout, Traffic::tensor), 14 * 3072);
  EXPECT_EQ(play_spread(small_llama(3), layout, {}, settings).end, Time::ms(9) + Time::us(3078) * 14);
  layout.recompute = Recompute::full;
  const Played played = play_spread(small_llama(3), layout, {}, settings);
  EXPECT_EQ(played.figures.compute, Time::ms(12));
  EXPECT_EQ(exposed(played, Traffic::tensor), Time::us(3078) * 20);
}

TEST(Data, EachZeroStageMovesItsOwnAmount) {
  // 2 × 41,088 + 6,400 + 6,464 = 95,040 parameters are 47,520 elements. Each replica has 3 micro-batches.
  constexpr uint64_t whole = 47'520;
  const std::vector<std::map<Operation, uint64_t>> expected = {
      {{Operation::all_reduce, whole}},
      {{Operation::reduce_scatter, whole}, {Operation::all_gather, whole}},
      {{Operation::reduce_scatter, 3 * whole}, {Operation::all_gather, whole}},
      {{Operation::reduce_scatter, 3 * whole}, {Operation::all_gather, 6 * whole}}};
  const std::vector<double> laps = {2, 2, 4, 9};
  for (uint64_t zero = 0; zero <= 3; ++zero) {
    const Layout layout{.gpus = 8, .global_batch = 12, .tensor = 2, .zero = zero};
    EXPECT_EQ(play_spread(small_llama(2), layout).elements, expected[zero]);
    EXPECT_EQ(bytes_per_gpu(small_llama(2), layout, Traffic::data), laps[zero] * 0.75 * 95'040);
  }
}

TEST(Data, OnlyTheLastBucketIsExposed) {
  const Played played = play_spread(small_llama(4), {.gpus = 2, .global_batch = 2}, Time::ms(1));
  EXPECT_EQ(played.end, Time::ms(13));
  EXPECT_EQ(exposed(played, Traffic::data), Time::ms(1));
  EXPECT_EQ(played.records[0].figures.communication_span, Time::ms(9));
}

TEST(Data, InsideOneWorkerIsLocalTime) {
  // Two GPUs each send a whole bucket, at 1 byte a microsecond. The head's is ready after 1 ms, and the
  // others queue behind it: 2 × (6,464 + 41,088 + 6,400) bytes.
  Settings settings = steady();
  settings.cluster.intra_worker.bandwidth = Bandwidth{8e6};
  const auto recipe = transformer_recipe(small_llama(1), {.gpus = 2, .global_batch = 2}, metronome, settings);
  const Played played = play(*recipe, {{0, 2}}, settings, 1);
  EXPECT_TRUE(played.communicators.empty());
  EXPECT_EQ(played.end, Time::us(1000 + 107'904));
}

TEST(Experts, TokensCrossFourTimesALayerAndExpertsStayWithTheirCopies) {
  // Two groups of 4. A replica's buffer is 2 experts × 512 elements. The dense parameters are 17,024 +
  // 12,864, and each of the 4 shards of 2 experts is reduced between its two copies.
  const Layout layout{.gpus = 8, .global_batch = 8, .expert = 4};
  Played played = play_spread(small_mixtral(1), layout, Time::ms(1));
  EXPECT_EQ(played.elements[Operation::all_to_all], 2 * 4 * 1024);
  EXPECT_EQ(played.elements[Operation::all_reduce], (29'888 + 8 * 24'576) / 2);
  EXPECT_EQ(exposed(played, Traffic::expert), Time::ms(4));
  EXPECT_EQ(bytes_per_gpu(small_mixtral(1), layout, Traffic::expert), 4 * 4096 * 0.75);
  EXPECT_EQ(bytes_per_gpu(small_mixtral(1), layout, Traffic::data), 2 * (29'888 * 1.75 + 2 * 24'576));
}

TEST(Wiring, AProcessDrivesTheCardsOfItsGpus) {
  Settings settings = steady();
  settings.cluster.nics_per_worker = 8;
  const auto recipe =
      transformer_recipe(small_llama(2), {.gpus = 4, .tensor = 2, .pipeline = 2}, metronome, {});
  const auto members = play(*recipe, {{0, 2, 6}, {3, 2, 2}}, settings, 1).communicators.at(0).members;
  EXPECT_EQ(std::tuple(members[0].first_nic, members[0].nics, members[1].first_nic, members[1].nics),
            std::tuple(6, 2, 2, 2));
}

TEST(Compute, ASlowWorkerAndJitterChangeItsLength) {
  Settings settings = steady();
  settings.cluster.compute_speed[1] = 0.5;
  EXPECT_EQ(play_spread(small_llama(2), {.gpus = 2, .global_batch = 2}, {}, settings).end, Time::ms(12));

  // 1,000 forwards of 1 ms with a deviation of 10%: the sample's deviation is within a tenth of that.
  settings = steady();
  settings.training.jitter = 0.1;
  const Played played = play_spread(small_llama(1000), {}, {}, settings);
  double squares = 0;
  for (const WorkSpan& span : played.records[0].spans)
    if (span.kind == WorkSpan::Kind::forward && span.layer >= 1 && span.layer <= 1000)
      squares += std::pow((span.time.end - span.time.begin).seconds() * 1000 - 1, 2);
  EXPECT_NEAR(std::sqrt(squares / 1000), 0.1, 0.01);
}

TEST(Recipe, AnEndlessJobHasAnIdealTime) {
  constexpr uint64_t endless = uint64_t{1} << 48;
  EXPECT_EQ(transformer_recipe(small_llama(1), {}, metronome, {})->ideal_time(endless),
            Time::ms(3) * endless);
}

TEST(Recipe, AnyLayoutOnAnyAllocationFinishesAndAccountsForItsTime) {
  std::mt19937 random(7);
  const auto up_to = [&](uint64_t most) { return random() % most + 1; };
  for (int trial = 0; trial < 120; ++trial) {
    SCOPED_TRACE(trial);
    Layout layout{.micro_batch = up_to(2),
                  .tensor = uint64_t{1} << (up_to(3) - 1),
                  .pipeline = up_to(4),
                  .expert = uint64_t{1} << (up_to(3) - 1),
                  .zero = up_to(4) - 1,
                  .sequence_parallel = up_to(2) == 1,
                  .recompute = static_cast<Recompute>(up_to(3) - 1),
                  .context = up_to(2),
                  .overlap_tensor = up_to(2) == 1,
                  .overlap_expert = up_to(2) == 1};
    layout.virtual_stages = layout.pipeline == 1 ? 1 : up_to(3);
    const uint64_t shard_group = up_to(2);
    if (layout.zero > 0 && up_to(2) == 1) layout.shard_group = shard_group;
    layout.gpus =
        std::lcm(layout.tensor * layout.context * shard_group, layout.expert) * layout.pipeline * up_to(3);
    layout.global_batch = layout.data() * layout.micro_batch * up_to(6);

    Settings settings = steady(NetworkModel::ideal);
    settings.cluster.intra_worker = {Bandwidth::gbps(10), Time::us(1)};
    settings.cluster.gpus_per_worker = up_to(2) == 1 ? 2 : 16;
    settings.cluster.scale_up_workers = up_to(3);
    settings.collective.library = up_to(2) == 1 ? Library::plain : Library::nccl;
    const uint64_t layers = std::max<uint64_t>(layout.pieces() + up_to(5), 4) - 3;
    const auto recipe = transformer_recipe(small_mixtral(layers), layout, gpu_named("h100"), settings);
    const uint64_t most_groups = std::min(settings.cluster.gpus_per_worker / recipe->gpu_group(), 4U);
    Allocation allocation;
    for (uint64_t left = layout.gpus; left > 0; left -= allocation.back().gpus)
      allocation.push_back({static_cast<WorkerId>(allocation.size()),
                            static_cast<uint32_t>(std::min(left, up_to(most_groups) * recipe->gpu_group()))});
    EXPECT_EQ(play(*recipe, allocation, settings, 3).end, recipe->ideal_time(3));

    settings.network.model = NetworkModel::flow;
    settings.training.jitter = 0.1;
    for (const IterationRecord& record : play(*recipe, allocation, settings, 2, Time::us(20)).records) {
      Time stalled = record.figures.bubble;
      for (const Time time : record.figures.exposed) stalled += time;
      EXPECT_EQ(stalled, record.figures.idle_without_updates);
      EXPECT_GE(record.figures.scheduling_delay, Time());
    }
  }
}

}  // namespace
}  // namespace trainyard
