#pragma once

#include <functional>
#include <optional>
#include <vector>

// Non-linear regression with a ridge, which outliers hardly move. A point's coordinates are in standard
// deviations of the prior, so the origin is the best guess without data.

namespace trainyard {

using Point = std::vector<double>;

struct FitProblem {
  size_t dimensions = 0;
  size_t observations = 0;
  /// The relative error of the model at a point, for one observation.
  std::function<double(size_t observation, const Point&)> residual;
  /// Runs a task for each index below a count, perhaps on many threads.
  std::function<void(size_t count, const std::function<void(size_t)>& task)> for_each;
};

/// The likeliest point, given all observations but `left_out`.
Point robust_fit(const FitProblem& problem, std::optional<size_t> left_out = {});

/// For each observation, the fit to all the others. `fitted` is the fit to all.
std::vector<Point> fits_leaving_one_out(const FitProblem& problem, const Point& fitted);

}  // namespace trainyard
