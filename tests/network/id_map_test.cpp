#include "network/id_map.hpp"

#include <gtest/gtest.h>

#include <map>
#include <random>

namespace trainyard {
namespace {

TEST(IdMap, AgreesWithAnOrderedMap) {
  std::mt19937 random(1);
  std::vector<uint32_t> ids(120);
  for (uint32_t& id : ids) id = random() / 2;
  IdMap<int> map;
  std::map<uint32_t, int> expected;
  for (int step = 0; step < 5000; ++step) {
    const uint32_t id = ids[random() % ids.size()];
    if (expected.contains(id) && random() % 2 == 0)
      ASSERT_EQ(map.remove(id), expected.extract(id).mapped());
    else
      ASSERT_EQ(map.add(id, step), expected.emplace(id, step).first->second);
    for (const auto& [known, value] : expected) ASSERT_EQ(map.at(known), value);
  }
}

}  // namespace
}  // namespace trainyard
