#include "transformer/config.hpp"

#include <gmock/gmock.h>

#include <filesystem>
#include <map>

#include "experiment/yaml.hpp"
#include "transformer/shapes.hpp"

// Counts of real models are those of Hugging Face's transformers 5.17, which built each from the same sizes.

namespace trainyard {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::ThrowsMessage;

Architecture inline_config(const std::string& keys) {
  InputFiles files;
  return read_architecture({TransformerConfig{.keys = Field(parse_yaml("{" + keys + "}", {"inline"}))}},
                           files);
}

Architecture saved_config(const std::string& json, std::vector<std::string>* warnings = nullptr) {
  InputFiles files(InputFiles::Contents{{"c.json", json}});
  return read_architecture({TransformerConfig{FilePath{"c.json"}}}, files, warnings);
}

/// A letter for each layer: Full, Sliding or Chunked.
std::string attention_letters(const Architecture& model) {
  std::string letters;
  for (const LayerShape& layer : model.layers)
    letters += layer.attention.window == 0 ? 'F' : layer.attention.is_chunked ? 'C' : 'S';
  return letters;
}

/// A letter for each layer: Dense, or with Experts.
std::string mlp_letters(const Architecture& model) {
  std::string letters;
  for (const LayerShape& layer : model.layers) letters += layer.mlp.experts > 0 ? 'E' : 'D';
  return letters;
}

const std::string eight_layers =
    "hidden_size: 1024, num_hidden_layers: 8, num_attention_heads: 16, num_key_value_heads: 4, "
    "intermediate_size: 4096, vocab_size: 32000, ";

TEST(BuiltInShapes, HaveTheirRealCounts) {
  const std::map<std::string, uint64_t> real = {
      {"gpt3_175b", 174'604'259'328},       {"llama2_7b", 6'738'415'616},
      {"llama2_13b", 13'015'864'320},       {"llama2_70b", 68'976'648'192},
      {"llama3_8b", 8'030'261'248},         {"llama3_70b", 70'553'706'496},
      {"llama3_405b", 405'853'388'800},     {"llama4_scout", 107'769'861'120},
      {"llama4_maverick", 400'711'848'960}, {"mixtral_8x7b", 46'702'792'704},
      {"mixtral_8x22b", 140'620'634'112},   {"qwen3_32b", 32'762'123'264},
      {"qwen3_30b_a3b", 30'532'122'624},    {"qwen3_235b_a22b", 235'093'634'560},
      {"deepseek_v3", 671'026'404'352},     {"kimi_k2", 1'026'408'209'408},
      {"gpt_oss_20b", 20'914'757'184},      {"gpt_oss_120b", 116'829'156'672},
      {"gemma3_27b", 27'009'346'304},       {"glm4_5", 352'797'814'784}};
  for (const std::string& name : built_in_shape_names())
    EXPECT_EQ(built_in_shape(name).parameters(), real.at(name)) << name;
}

TEST(BuiltInShapes, HaveTheirKindsOfLayer) {
  EXPECT_EQ(mlp_letters(built_in_shape("deepseek_v3")), "DDD" + std::string(58, 'E'));
  EXPECT_EQ(mlp_letters(built_in_shape("llama4_maverick")).substr(0, 4), "DEDE");
  EXPECT_EQ(attention_letters(built_in_shape("llama4_maverick")).substr(0, 8), "CCCFCCCF");
  EXPECT_EQ(attention_letters(built_in_shape("gpt_oss_20b")).substr(0, 4), "SFSF");
  EXPECT_EQ(attention_letters(built_in_shape("gemma3_27b")).substr(0, 12), "SSSSSFSSSSSF");
}

TEST(Config, CountsParametersAsTheirPublishersDo) {
  const std::vector<std::pair<std::string, uint64_t>> cases = {
      {"model_type: gpt2, n_embd: 768, n_layer: 12, n_head: 12, n_positions: 1024", 124'439'808},
      {"model_type: gpt_neox, hidden_size: 2048, num_hidden_layers: 16, num_attention_heads: 8, "
       "vocab_size: 50304",
       1'011'781'632},
      {"model_type: qwen2, hidden_size: 3584, num_hidden_layers: 28, num_attention_heads: 28, "
       "num_key_value_heads: 4, intermediate_size: 18944, vocab_size: 152064",
       7'615'616'512},
      {"model_type: gemma2, hidden_size: 3584, num_hidden_layers: 42, num_attention_heads: 16, "
       "num_key_value_heads: 8, intermediate_size: 14336",
       9'241'705'984},
      {"model_type: phi3, hidden_size: 3072, num_hidden_layers: 32, num_attention_heads: 32, "
       "intermediate_size: 8192",
       3'821'079'552},
      {"model_type: qwen2_moe, hidden_size: 2048, num_hidden_layers: 24, num_attention_heads: 16, "
       "moe_intermediate_size: 1408, shared_expert_intermediate_size: 5632, num_experts: 60, "
       "num_experts_per_tok: 4",
       14'315'784'192},
      {"model_type: dbrx, d_model: 6144, n_layers: 40, n_heads: 48, vocab_size: 100352, "
       "attn_config: {kv_n_heads: 8}, ffn_config: {ffn_hidden_size: 10752, moe_num_experts: 16, moe_top_k: "
       "4}",
       131'596'523'520},
      // DeepSeek-V2-Lite, whose queries are not latent.
      {"model_type: deepseek_v2, hidden_size: 2048, num_hidden_layers: 27, num_attention_heads: 16, "
       "intermediate_size: 10944, q_lora_rank: null, n_routed_experts: 64, n_shared_experts: 2, "
       "num_experts_per_tok: 6, moe_intermediate_size: 1408, first_k_dense_replace: 1",
       15'706'484'224}};
  for (const auto& [keys, parameters] : cases)
    EXPECT_EQ(inline_config(keys).parameters(), parameters) << keys;
}

TEST(Config, ReadsRealFiles) {
  const std::string folder = "../shared/data/models/";
  if (!std::filesystem::exists(folder)) GTEST_SKIP() << "the real samples are absent";
  const auto parameters = [&](const char* name) {
    InputFiles files;
    return read_architecture({TransformerConfig{FilePath{folder + name}}}, files).parameters();
  };
  EXPECT_EQ(parameters("llama-3-8b.config.json"), 8'030'261'248);
  EXPECT_EQ(parameters("mixtral-8x7b.config.json"), 46'702'792'704);
}

TEST(Config, AFileMayHaveAnyOtherKeys) {
  const Architecture model = saved_config(
      "\xEF\xBB\xBF{\r\n\t\"n_embd\":768,\"n_layer\":12,\r\n\t\"n_head\":12,\"n_inner\":null,\"n_positions\":"
      "1024,\"x\":{\"y\":[1e-5]}\r\n}");
  EXPECT_EQ(model.parameters(), 124'439'808);
  EXPECT_EQ(model.sequence_length, 1024);
}

TEST(Config, DeepSeeksFileLosesOnlyItsExtraPredictionLayer) {
  std::vector<std::string> warnings;
  const Architecture model = saved_config(
      R"({"model_type": "deepseek_v3", "hidden_size": 7168, "num_hidden_layers": 61, "vocab_size": 129280,
          "num_attention_heads": 128, "num_key_value_heads": 128, "q_lora_rank": 1536, "kv_lora_rank": 512,
          "qk_nope_head_dim": 128, "qk_rope_head_dim": 64, "v_head_dim": 128, "intermediate_size": 18432,
          "first_k_dense_replace": 3, "moe_layer_freq": 1, "moe_intermediate_size": 2048,
          "n_routed_experts": 256, "n_shared_experts": 1, "num_experts_per_tok": 8,
          "num_nextn_predict_layers": 1, "quantization_config": {"fmt": "e4m3"}})",
      &warnings);
  EXPECT_EQ(model.parameters(), 671'026'404'352);
  EXPECT_EQ(model.layers[3].attention.head_size, 192);
  EXPECT_EQ(model.layers[3].mlp.width, 2048);
  EXPECT_THAT(warnings, ElementsAre(AllOf(HasSubstr("c.json:6"), HasSubstr("multi-token prediction"))));
}

TEST(Config, AMultimodalFileGivesItsLanguageModel) {
  // Gemma 3 4B's is saved without its heads and its vocabulary, and does not say that it ties embeddings.
  std::vector<std::string> warnings;
  const Architecture model = saved_config(
      R"({"model_type": "gemma3", "vision_config": {"hidden_size": 1152, "num_hidden_layers": 27},
          "text_config": {"model_type": "gemma3_text", "hidden_size": 2560, "intermediate_size": 10240,
                          "num_hidden_layers": 34, "sliding_window": 1024}})",
      &warnings);
  EXPECT_EQ(model.parameters(), 3'880'263'168);
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("the vision tower is left out")));
}

TEST(Config, AnyLevelMayTieTheEmbeddings) {
  const std::string outer = "{tie_word_embeddings: true, text_config: {" + eight_layers;
  EXPECT_TRUE(saved_config(outer + "}}").tied_embeddings);
  std::vector<std::string> warnings;
  EXPECT_FALSE(saved_config(outer + "tie_word_embeddings: false}}", &warnings).tied_embeddings);
  EXPECT_THAT(warnings, testing::Contains(HasSubstr("text_config.tie_word_embeddings says the opposite")));
}

TEST(Config, SaysWhichLayersHaveExperts) {
  const std::string experts = eight_layers + "num_experts: 64, num_experts_per_tok: 1, ";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"first_k_dense_replace: 3", "DDDEEEEE"},
      {"moe_layer_freq: 2", "EDEDEDED"},
      {"moe_layer_freq: [0, 1, 1, 0, 1, 1, 0, 1]", "DEEDEEDE"},
      {"decoder_sparse_step: 2, mlp_only_layers: [3]", "DEDDDEDE"},
      {"moe_layers: [0, 7]", "EDDDDDDE"}};
  for (const auto& [keys, letters] : cases)
    EXPECT_EQ(mlp_letters(inline_config(experts + keys)), letters) << keys;

  // Each layer has 2,621,440 + 2,048 around its MLP. Four have a dense one of 25,165,824, and four have 64
  // experts of 12,582,912 and a router of 65,536. The embedding and the head have 65,537,024.
  EXPECT_EQ(inline_config(experts +
                          "model_type: mixtral, interleave_moe_layer_step: 2, intermediate_size_mlp: 8192")
                .parameters(),
            3'408'675'840);
}

TEST(Config, SaysWhichLayersHaveAWindow) {
  const std::string qwen = "model_type: qwen2, sliding_window: 1024, ";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"model_type: mistral, sliding_window: 128", "SSSSSSSS"},
      {"model_type: mistral, sliding_window: 128, layer_types: [sliding_attention, full_attention, "
       "full_attention, sliding_attention, full_attention, full_attention, full_attention, full_attention]",
       "SFFSFFFF"},
      {qwen + "max_window_layers: 5", "FFFFFFFF"},
      {qwen + "use_sliding_window: true, max_window_layers: 5", "FFFFFSSS"},
      {qwen + "use_sliding_window: true, max_window_layers: 8", "FFFFFFFF"},
      {"model_type: gemma2", "SFSFSFSF"},
      {"model_type: exaone4, sliding_window_pattern: LLLG", "SSSFSSSF"},
      {"model_type: llama4_text, num_experts: 2, no_rope_layers: []", "CCCFCCCF"}};
  for (const auto& [keys, letters] : cases)
    EXPECT_EQ(attention_letters(inline_config(eight_layers + keys)), letters) << keys;
}

TEST(Config, SaysWhetherAttentionAndTheMlpAreParallel) {
  const std::string neox = eight_layers + "model_type: gpt_neox, use_parallel_residual: ";
  EXPECT_TRUE(inline_config(neox + "true").layers[0].is_parallel);
  EXPECT_FALSE(inline_config(neox + "false").layers[0].is_parallel);
}

TEST(Config, RefusesByNameWhatIsNotModelled) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"model_type: llama, hybrid_override_pattern: M-M-M*M-", "state-space (Mamba) layers"},
      {"model_type: qwen3_next, linear_num_value_heads: 32", "linear attention layers"},
      {"model_type: deepseek_v32, index_topk: 2048", "sparse attention"},
      {"model_type: mllama, cross_attention_layers: [3]", "cross-attention layers"},
      {"layer_types: [conv, conv, conv, conv, conv, conv, conv, conv]", "'conv' layers are not modelled"},
      {"model_type: opt, word_embed_proj_dim: 512", "an embedding of another width"},
      {"model_type: novel", "'novel' is not supported"}};
  for (const auto& each : cases)
    EXPECT_THAT([&] { saved_config("{" + eight_layers + each.first + "}"); },
                ThrowsMessage<InputError>(AllOf(HasSubstr(each.second), Not(HasSubstr("name the")))));
}

TEST(Config, APartThatIsSwitchedOffIsNoPart) {
  std::vector<std::string> warnings;
  saved_config(
      "{" + eight_layers +
          "is_encoder_decoder: false, vision_config: null, num_nextn_predict_layers: 0, num_experts: 0}",
      &warnings);
  EXPECT_THAT(warnings, IsEmpty());
}

TEST(Config, NamesWhatIsWrong) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"hiden_size: 64", "did you mean 'hidden_size'"},
      {"hidden_size: 64", "add 'num_hidden_layers', 'num_attention_heads' and 'intermediate_size'"},
      {"n_embd: 64,\n n_layer: 0", "inline:2: n_layer"},
      {"n_embd: 64, n_layer: 1, n_head: 5", "5 heads do not divide"},
      {"n_embd: 64, n_layer: 1, n_head: 8, num_key_value_heads: 3", "must divide the 8"},
      {eight_layers + "num_experts: 2, num_experts_per_tok: 3", "more than the 2 experts"},
      {eight_layers + "q_lora_rank: 64", "also needs 'kv_lora_rank'"},
      {eight_layers + "layer_types: [full_attention]", "this lists 1 layer, but the model has 8"},
      {"n_embd: 1048576, n_layer: 4096, n_head: 1024", "limit of 10^15"}};
  for (const auto& each : cases)
    EXPECT_THAT([&] { inline_config(each.first); }, ThrowsMessage<InputError>(HasSubstr(each.second)));
}

}  // namespace
}  // namespace trainyard
