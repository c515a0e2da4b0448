#include <gtest/gtest.h>

#include "fuzz/targets.hpp"

namespace trainyard::fuzz {
namespace {

TEST(Fuzz, EverySeedIsAcceptedAndNoiseIsNot) {
  for (const Target& target : all_targets()) {
    const std::vector<std::string> seeds = target.seeds();
    EXPECT_FALSE(seeds.empty()) << target.name;
    for (const std::string& seed : seeds) EXPECT_TRUE(target.accepts(seed)) << target.name << ": " << seed;
    EXPECT_FALSE(target.accepts(std::string("\0\0[\"", 4))) << target.name;
  }
}

TEST(Fuzz, EarlierFindingsStayFixed) {
  for (const Target& target : all_targets())
    for (const std::filesystem::path& path : files_below("tests/fuzz/findings"))
      if (path.filename().string().starts_with(target.name + "-")) {
        EXPECT_NO_THROW(target.accepts(read_file(path))) << path;
      }
}

}  // namespace
}  // namespace trainyard::fuzz
