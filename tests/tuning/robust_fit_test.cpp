#include "tuning/robust_fit.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace trainyard {
namespace {

void in_order(size_t count, const std::function<void(size_t)>& task) {
  for (size_t index = 0; index < count; ++index) task(index);
}

/// The line through `values` at 0, 1, 2 and so on. A third coordinate has no effect.
FitProblem line_through(const std::vector<double>& values) {
  return {3, values.size(),
          [values](size_t x, const Point& point) {
            return point[0] + point[1] * static_cast<double>(x) - values[x];
          },
          in_order};
}

std::vector<double> on_line(size_t count) {
  std::vector<double> values(count);
  for (size_t x = 0; x < count; ++x) values[x] = 0.5 - 0.25 * static_cast<double>(x);
  return values;
}

TEST(RobustFit, FindsALineAndLeavesWhatHasNoEffect) {
  const Point point = robust_fit(line_through(on_line(6)));
  EXPECT_NEAR(point[0], 0.5, 1e-3);
  EXPECT_NEAR(point[1], -0.25, 1e-3);
  EXPECT_EQ(point[2], 0);
}

TEST(RobustFit, IgnoresAnOutlierWhereverItIs) {
  for (size_t outlier = 0; outlier < 8; ++outlier) {
    std::vector<double> values = on_line(8);
    values[outlier] += 7;
    const Point point = robust_fit(line_through(values));
    EXPECT_NEAR(point[0], 0.5, 1e-2) << outlier;
    EXPECT_NEAR(point[1], -0.25, 1e-2) << outlier;
  }
}

TEST(RobustFit, TakesTheNearestPointThatExplainsOneObservation) {
  // The point of x + 2y = 1 that is nearest to the origin is (1, 2) / 5.
  const Point point =
      robust_fit({2, 1, [](size_t, const Point& at) { return at[0] + 2 * at[1] - 1; }, in_order});
  EXPECT_NEAR(point[0], 0.2, 1e-3);
  EXPECT_NEAR(point[1], 0.4, 1e-3);
}

TEST(RobustFit, FollowsACurve) {
  const Point point =
      robust_fit({1, 3, [](size_t, const Point& at) { return std::exp(at[0]) - 2; }, in_order});
  EXPECT_NEAR(point[0], std::log(2), 1e-3);
}

TEST(RobustFit, ALeftOutObservationHasNoSay) {
  // Only the last observation depends on the second coordinate. Many observations take another path than few.
  for (const size_t count : {4, 40}) {
    const FitProblem problem{
        2, count,
        [count](size_t x, const Point& at) { return at[0] - 0.5 + (x + 1 == count ? at[1] - 1 : 0); },
        in_order};
    const std::vector<Point> points = fits_leaving_one_out(problem, robust_fit(problem));
    EXPECT_NEAR(points.front()[1], 1, 1e-2) << count;
    EXPECT_NEAR(points.back()[1], 0, 1e-9) << count;
  }
}

}  // namespace
}  // namespace trainyard
