#include "experiment/yaml_size.hpp"

#include <gmock/gmock.h>

#include <random>

#include "experiment/yaml.hpp"

namespace trainyard {
namespace {

/// The size of what the parser has built.
YamlSize size_of(const Value& value) {
  YamlSize size{1 + extra_values_of(value.text()), value.is_list() || value.is_map() ? 1U : 0U};
  const auto add = [&](const Value& part) {
    const YamlSize inner = size_of(part);
    size = {size.values + inner.values, std::max(size.depth, inner.depth + 1)};
  };
  for (const Value& item : value.items()) add(item);
  for (const Value::Entry& entry : value.entries()) {
    add(Value::scalar(entry.key));
    add(entry.value);
  }
  return size;
}

const std::vector<std::string> documents = {
    "a: 1\nb:\n  c: [1, 2, {d: e, f}]\n  g:\nh:\n- 1\n- - 2\n  - x: 1\n    y: 2\n-\ni: -1\n",
    "%YAML 1.2\n---\r\na: &x\r\n  - [1, [2]]  # [[\r\n\r\n  - 3\r\nb: [*x, *x]\r\n",
    "{\"a\":[1,{\"b\":\"\\\"[[\"}],\n\t\"c\": 'it''s [[', d: http://x#y,\n e: [a\n  b, -1,]}",
    "a: |\n  - [[[\n\n  b: *c\nd: one\n  - [[ two\n  \"three\ne: \"x\n  - [[\"\nf: it's [a] #{\n",
    "- &m\n  a: &s 1\n  b: !!seq &l [1, 2, 3]\n- &k c: *m\n- [*l, *s, *k]\n- &e\n- *e\n",
    "a: &x [&x 1, 2, 3]\nb: *x\nc: &y\n- 1\n- 2\nd: *y\n? e\n: - 1\n  - 2\n",
    "a: &long " + std::string(200, 'x') + "\nb: &quoted \"" + std::string(128, 'y') +
        "\"\nc: [*long, *quoted]\n",
};

TEST(YamlSize, TheScanAgreesWithTheParser) {
  for (const std::string& text : documents) {
    const YamlSize scanned = scan_yaml(text, {}).size;
    const YamlSize parsed = size_of(parse_yaml(text, {}));
    EXPECT_EQ(scanned.values, parsed.values) << text;
    EXPECT_EQ(scanned.depth, parsed.depth) << text;
  }
}

TEST(YamlSize, ADocumentAtTheLimitsPasses) {
  EXPECT_EQ(scan_yaml(std::string(64, '[') + std::string(64, ']'), {}).size.depth, 64);
  // The root, 2 keys, a list of 1,000 values with itself, and a list of 3,998 of those and 996 more.
  std::string text = "a: &a [1";
  for (int item = 1; item < 999; ++item) text += ",1";
  text += "]\nb: [";
  for (int item = 0; item < 3998 + 996; ++item) text += item < 3998 ? "*a," : "1,";
  EXPECT_EQ(scan_yaml(text + "]", {}).size.values, 4'000'000);
  EXPECT_NO_THROW(parse_yaml(text + "]", {}));
  EXPECT_THROW(scan_yaml(text + "1]", {}), InputError);
}

TEST(YamlSize, CommentsAreNoLongValue) {
  std::string comments;
  while (comments.size() < 1'200'000) comments += "  # " + std::string(70, '.') + "\n";
  EXPECT_EQ(parse_yaml(comments + "a: 1\n" + comments + "b: 2\n", {}).entries().size(), 2);
}

TEST(YamlSize, TheScanNeverCountsMoreThanTheParserInEditedDocuments) {
  std::mt19937 random(1);
  const std::string letters = " \n\r\t!?\\-:,[]{}#'\"&*|xa1";
  int valid = 0;
  for (int trial = 0; trial < 5000; ++trial) {
    std::string text = documents[random() % documents.size()];
    for (int edit = 0; edit < 2; ++edit) {
      const size_t at = random() % text.size();
      random() % 2 == 0 ? text.erase(at, 1) : text.insert(at, 1, letters[random() % letters.size()]);
    }
    YamlSize parsed;
    try {
      parsed = size_of(parse_yaml(text, {}));
    } catch (const InputError& error) {
      ASSERT_THAT(error.what(), testing::Not(testing::HasSubstr("limit"))) << text;
      continue;
    }
    ++valid;
    const YamlSize scanned = scan_yaml(text, {}).size;
    EXPECT_TRUE(scanned.values <= parsed.values && scanned.depth <= parsed.depth) << text;
  }
  EXPECT_GT(valid, 1000);
}

}  // namespace
}  // namespace trainyard
