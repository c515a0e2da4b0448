#include <gmock/gmock.h>

#include <random>

#include "experiment/yaml.hpp"
#include "transformer/config.hpp"
#include "transformer/examples.hpp"
#include "transformer/job_setup.hpp"
#include "transformer/layout_check.hpp"
#include "transformer/memory.hpp"
#include "transformer/recipe.hpp"

namespace trainyard {
namespace {

using testing::EndsWith;
using testing::HasSubstr;
using testing::ThrowsMessage;

Architecture from_keys(const std::string& yaml, std::optional<uint64_t> sequence_length = {},
                       bool flash = true) {
  InputFiles files;
  return read_architecture(
      {TransformerConfig{{}, Field(parse_yaml(yaml, {"inline"}))}, sequence_length, flash}, files);
}

const std::string llama_8b =
    "hidden_size: 4096, num_hidden_layers: 32, num_attention_heads: 32, num_key_value_heads: 8, "
    "intermediate_size: 14336";
const std::string gpt_175b = "{n_embd: 12288, n_layer: 96, n_head: 96, vocab_size: 51200}";

TEST(Flops, AreMegatronsForGpt) {
  // Narayanan et al. (2021): 96 B s l h² (1 + s / 6h + V / 16lh) with recomputation, and the layers' part is
  // three quarters of that without.
  const Layout layout{
      .gpus = 64, .global_batch = 32, .tensor = 8, .pipeline = 4, .recompute = Recompute::full};
  const RecipeFacts facts =
      transformer_recipe(from_keys(gpt_175b, 2048, false), layout, gpu_named("a100"), {})->facts();
  const double unit = 96.0 * 32 * 2048 * 96 * 12288 * 12288;
  const double layers = 1 + 2048.0 / (6 * 12288);
  const double head = 51200.0 / (16 * 96 * 12288);
  EXPECT_NEAR(facts.flops_per_iteration.value() / unit, layers + head, 1e-12);
  EXPECT_NEAR(facts.model_flops_per_iteration.value() / unit, 0.75 * layers + head, 1e-12);
  EXPECT_EQ(facts.tokens_per_iteration, 32 * 2048);
}

TEST(Flops, CountOnlyTheExpertsChosenAndTheTokensSeen) {
  // Per token: 6 × (4 × 64² attention + 8 × 64 router + 2 × 24,576 experts + 6,400 head), and 12 × 64 for
  // each token seen: 8 on average, or with a window of 4, 4 - 4² / (2 × 16).
  Architecture model = small_mixtral(1);
  const auto flops = [&] {
    return transformer_recipe(model, {}, gpu_named("a100"), {})->facts().flops_per_iteration.value();
  };
  EXPECT_EQ(flops(), 16 * (6 * 72'448 + 768 * 8));
  model.layers[0].attention.window = 4;
  EXPECT_EQ(flops(), 16 * (6 * 72'448 + 768 * 3.5));
  // In chunks of 6, 6 and 4 tokens, the mean is (18 + 18 + 8) / 16.
  model.layers[0].attention.window = 6;
  model.layers[0].attention.is_chunked = true;
  EXPECT_EQ(flops(), 16 * (6 * 72'448 + 768 * 2.75));
}

TEST(Memory, ZeroShardsOneKindAtATime) {
  // Of 95,040 parameters a GPU has half, and a shard is a quarter of that. The largest block is 41,088 bytes.
  const auto use = [](uint64_t zero) {
    const MemoryUse memory =
        peak_memory(small_llama(2), {.gpus = 8, .global_batch = 4, .tensor = 2, .zero = zero});
    return std::vector{memory.weights, memory.gradients, memory.optimizer};
  };
  const double sharded = 95'040 / 4.0 + 2 * 41'088;
  EXPECT_EQ(use(0), (std::vector<double>{95'040, 95'040, 570'240}));
  EXPECT_EQ(use(1), (std::vector<double>{95'040, 95'040, 142'560}));
  EXPECT_EQ(use(2), (std::vector<double>{95'040, sharded, 142'560}));
  EXPECT_EQ(use(3), (std::vector<double>{sharded, sharded, 142'560}));
}

TEST(Memory, AShardGroupShardsAmongItsOwnAndContextGroupsAreCopies) {
  const auto optimizer = [](const Layout& layout) { return peak_memory(small_llama(2), layout).optimizer; };
  EXPECT_EQ(optimizer({.gpus = 8, .global_batch = 8, .zero = 1, .shard_group = 2}), 12 * 95'040 / 2);
  EXPECT_EQ(optimizer({.gpus = 8, .global_batch = 4, .zero = 1, .context = 2}), 12 * 95'040 / 8);
  EXPECT_EQ(peak_memory(small_llama(2), {.gradients = GradientType::fp32}).gradients, 4 * 95'040);
  EXPECT_EQ(peak_memory(small_llama(2), {.gpus = 4, .context = 4}).activations * 4,
            peak_memory(small_llama(2), {}).activations);
}

TEST(Flops, OfLatentAttentionAreThoseOfItsWeights) {
  // Queries 64 × 16 + 16 × 8 × 12, keys and values 64 × (8 + 4) + 8 × 8 × (8 + 8), and the output 64²: 8,448
  // weights. A token sees 8, at 6 × 8 × (12 + 8) FLOPs each.
  Architecture model = small_llama(1);
  model.layers[0].attention = {8, 8, 12, 8, 16, 8, 4};
  const Layout layout{.gpus = 4, .tensor = 2, .context = 2};
  EXPECT_EQ(transformer_recipe(model, layout, gpu_named("a100"), {})->facts().flops_per_iteration,
            16 * (6 * (8'448 + 24'576 + 6'400) + 960 * 8));
}

TEST(Memory, ActivationsAreKorthikantisForGpt) {
  // Korthikanti et al. (2022): the first stage holds all 96 layers' worth, of s b h (10 + 24 / t + 5 a s / h
  // t) each; 34 / t in place of the first two terms with sequence parallelism; and 1 + (p - 1) / p v times as
  // much with interleaving.
  const Architecture model = from_keys(gpt_175b, 2048, false);
  const double unit = 2048.0 * 12288;
  Layout layout{.gpus = 64, .global_batch = 64, .tensor = 8, .pipeline = 8};
  EXPECT_EQ(peak_memory(model, layout).activations, 96 * unit * (10 + 3 + 10));
  layout.recompute = Recompute::full;
  EXPECT_EQ(peak_memory(model, layout).activations, unit * (96 * 2 + 23));
  layout = {.gpus = 64,
            .global_batch = 64,
            .tensor = 8,
            .pipeline = 8,
            .virtual_stages = 3,
            .sequence_parallel = true};
  EXPECT_DOUBLE_EQ(peak_memory(model, layout).activations, 96 * unit * (34.0 / 8 + 10) * (1 + 7.0 / 24));
  // Selective recomputation drops the scores, but for those of the one layer in hand.
  layout.recompute = Recompute::selective;
  EXPECT_DOUBLE_EQ(peak_memory(model, layout).activations, unit * (96 * 34.0 / 8 * (1 + 7.0 / 24) + 10));
}

std::string refusal(const Architecture& model, const Layout& layout) {
  try {
    check_layout(model, layout, gpu_named("a100"), {}, "job", {});
  } catch (const LayoutError& error) {
    return error.what();
  }
  return "";
}

TEST(Layouts, AreRefusedWithTheNearestThatWork) {
  const Architecture model = small_llama(4);
  EXPECT_THAT(refusal(model, {.gpus = 8, .global_batch = 100}),
              EndsWith("global_batch: 96; or global_batch: 104"));
  EXPECT_THAT(refusal(model, {.gpus = 20, .global_batch = 12, .tensor = 4, .pipeline = 2}),
              HasSubstr("gpus: 16; or gpus: 24"));
  EXPECT_THAT(refusal(model, {.gpus = 16, .global_batch = 16, .pipeline = 3}),
              EndsWith("; or parallelism.pipeline: 4"));
  EXPECT_THAT(refusal(model, {.gpus = 24, .global_batch = 24, .tensor = 3}),
              EndsWith("works: parallelism.tensor: 4"));
  EXPECT_THAT(refusal(model, {.gpus = 16, .global_batch = 2, .tensor = 16}),
              EndsWith("works: parallelism.tensor: 8"));
  EXPECT_THAT(refusal(model, {.gpus = 8, .global_batch = 2, .pipeline = 8}),
              EndsWith("works: parallelism.pipeline: 4"));
  EXPECT_THAT(refusal(model, {.gpus = 2, .global_batch = 2, .expert = 2}),
              EndsWith("works: parallelism.expert: 1"));
  // 16 bytes for each of 8 billion parameters are 120 GiB; with a sharded optimizer, 5.5 bytes are 41 GiB.
  const Architecture large = from_keys("{vocab_size: 128256, " + llama_8b + "}");
  EXPECT_THAT(refusal(large, {.gpus = 8, .global_batch = 8}), EndsWith("works: parallelism.zero: 1"));
  EXPECT_EQ(refusal(large, {.gpus = 8, .global_batch = 8, .ignore_memory = true}), "");
}

TEST(Layouts, AnOptionThatCannotWorkIsRefusedWithItsFix) {
  const std::vector<std::pair<Layout, std::string>> cases = {
      {{.precision = Precision::fp8}, "Use precision: bf16"},
      {{.gpus = 3, .context = 3}, "parallelism.context: 2"},
      {{.gpus = 8, .global_batch = 8, .shard_group = 4}, "set parallelism.zero"},
      {{.gpus = 8, .global_batch = 8, .zero = 3, .shard_group = 6}, "parallelism.shard_group: 4"},
      {{.gpus = 4, .tensor = 4, .expert_tensor = 3}, "parallelism.expert_tensor: 2"},
      {{.gpus = 2, .pipeline = 2, .layers_per_stage = {1, 2}}, "add up to the model's 4 layers"}};
  for (const auto& [layout, fix] : cases) EXPECT_THAT(refusal(small_mixtral(4), layout), HasSubstr(fix));
}

TEST(Layouts, TheAdviceWorksWhenItIsFollowed) {
  const std::map<std::string, uint64_t Layout::*> keys = {
      {"gpus", &Layout::gpus},
      {"global_batch", &Layout::global_batch},
      {"micro_batch", &Layout::micro_batch},
      {"parallelism.tensor", &Layout::tensor},
      {"parallelism.pipeline", &Layout::pipeline},
      {"parallelism.virtual_stages", &Layout::virtual_stages},
      {"parallelism.expert", &Layout::expert},
      {"parallelism.zero", &Layout::zero}};
  const Architecture model =
      from_keys("{num_local_experts: 8, num_experts_per_tok: 2, " + llama_8b + "}", 8192);
  std::mt19937 random(3);
  const auto up_to = [&](uint64_t most) { return random() % most + 1; };
  for (int trial = 0; trial < 40; ++trial) {
    Layout layout{up_to(200), up_to(500), up_to(4), up_to(10), up_to(12), up_to(4), up_to(5), up_to(4) - 1};
    const std::string message = refusal(model, layout);
    const size_t advice = message.find("The nearest");
    ASSERT_NE(advice, std::string::npos) << message;
    const std::string first = message.substr(advice, message.find("; or", advice) - advice);
    const Value changes = parse_yaml("{" + first.substr(first.find(':') + 1) + "}", {"advice"});
    for (const Value::Entry& change : changes.entries()) {
      if (change.key == "recompute")
        layout.recompute = Recompute::full;
      else
        layout.*keys.at(change.key) = std::stoull(change.value.text());
    }
    EXPECT_EQ(refusal(model, layout), "") << message;
  }
}

TEST(Gpus, OwnFiguresLieOverBuiltInOnes) {
  const GpuFigures larger = gpu_figures({.name = "h100", .memory = Bytes{5}}, {});
  EXPECT_EQ(std::pair(larger.tflops, larger.memory.count), std::pair(989.0, uint64_t{5}));
  EXPECT_THAT([] { gpu_figures({.name = "v100", .tflops = 125}, {}); },
              ThrowsMessage<InputError>(HasSubstr("a100, h100, h200, b200, gb200 or mi300x")));
}

}  // namespace
}  // namespace trainyard
