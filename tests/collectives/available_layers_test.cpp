#include <gmock/gmock.h>

#include <algorithm>
#include <random>

#include "trainyard/scheduler.hpp"

namespace trainyard {
namespace {

TEST(AvailableLayers, ChangesAsAVectorDoes) {
  std::mt19937 random(1);
  ScheduledJob job;
  std::vector<AvailableLayer> expected;
  for (uint64_t request = 0; request < 3000; ++request) {
    const bool grows = expected.empty() || random() % 100 < (request / 300 % 2 == 0 ? 70U : 25U);
    const auto place = static_cast<ptrdiff_t>(random() % (expected.size() + (grows ? 1 : 0)));
    if (grows) {
      expected.insert(expected.begin() + place, {request});
      ASSERT_EQ(job.available.insert(job.available.begin() + place, {request})->request, request);
      ASSERT_EQ(&job.layer_of(request), job.available.data() + place);
    } else {
      expected.erase(expected.begin() + place);
      job.available.erase(job.available.begin() + place);
    }
    const std::vector<AvailableLayer> copy = job.available;
    ASSERT_TRUE(std::ranges::equal(copy, expected, {}, &AvailableLayer::request, &AvailableLayer::request));
  }
}

}  // namespace
}  // namespace trainyard
