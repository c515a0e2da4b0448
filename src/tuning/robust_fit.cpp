#include "tuning/robust_fit.hpp"

#include <algorithm>
#include <boost/numeric/ublas/lu.hpp>
#include <cmath>
#include <numeric>

namespace trainyard {
namespace {

namespace ublas = boost::numeric::ublas;

// Boost 1.74's own storage does not compile as C++20.
using Matrix = ublas::matrix<double, ublas::row_major, std::vector<double>>;

/// Residuals follow Student's t with so many degrees of freedom, whose long tails make outliers cheap.
constexpr double degrees_of_freedom = 3;

/// Their scale is learnt too. The guess of it counts as so many observations.
constexpr double guessed_noise = 0.02;
constexpr double weight_of_guess = 1;

/// Slopes are taken over a wide span, to see across the model's kinks.
constexpr double slope_span = 0.2;

constexpr int most_steps = 12;
constexpr int most_halvings = 4;
constexpr int reweightings = 40;

/// The fit ends when a step gains less than this in the logarithm of the likelihood.
constexpr double least_gain = 0.005;

/// Among more observations, one moves the fit so little that the slopes at the full fit still hold.
constexpr size_t most_refitted = 16;

double dot(const Point& a, const Point& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/// A residual as a linear function of the point.
struct Tangent {
  double at_origin = 0;
  Point slopes;

  double at(const Point& point) const { return at_origin + dot(slopes, point); }
};

struct Solution {
  Point point;
  double noise = 0;
};

Matrix inverse_of(Matrix matrix) {
  Matrix inverse = ublas::identity_matrix<double>(matrix.size1());
  // It is positive definite, and needs no pivoting.
  ublas::lu_factorize(matrix);
  ublas::inplace_solve(matrix, inverse, ublas::unit_lower_tag());
  ublas::inplace_solve(matrix, inverse, ublas::upper_tag());
  return inverse;
}

/// One round of reweighted least squares.
Solution reweighted(const std::vector<Tangent>& tangents, const Solution& last) {
  const size_t size = last.point.size();
  Matrix precision = ublas::identity_matrix<double>(size);
  Point pull(size);
  std::vector<double> weights;
  for (const Tangent& tangent : tangents) {
    const double deviations = tangent.at(last.point) / last.noise;
    weights.push_back((degrees_of_freedom + 1) / (degrees_of_freedom + deviations * deviations));
    for (size_t row = 0; row < size; ++row) {
      const double weighted = weights.back() * tangent.slopes[row] / (last.noise * last.noise);
      pull[row] -= weighted * tangent.at_origin;
      for (size_t column = 0; column < size; ++column)
        precision(row, column) += weighted * tangent.slopes[column];
    }
  }
  const Matrix covariance = inverse_of(precision);
  Point point(size);
  double spent = 0;  // The observations that the coordinates have used up.
  for (size_t row = 0; row < size; ++row) {
    for (size_t column = 0; column < size; ++column) point[row] += covariance(row, column) * pull[column];
    spent += 1 - covariance(row, row);
  }
  double squares = weight_of_guess * guessed_noise * guessed_noise;
  for (size_t index = 0; index < tangents.size(); ++index)
    squares += weights[index] * std::pow(tangents[index].at(point), 2);
  return {point, std::sqrt(squares / (static_cast<double>(tangents.size()) - spent + weight_of_guess))};
}

/// Starts with a noise so large that no observation is an outlier, and lets it shrink.
Solution solve(const std::vector<Tangent>& tangents, const Point& from) {
  Solution solution{from, guessed_noise};
  for (const Tangent& tangent : tangents)
    solution.noise = std::max(solution.noise, std::abs(tangent.at(from)));
  for (int round = 0; round < reweightings; ++round) solution = reweighted(tangents, solution);
  return solution;
}

/// A problem with some of its observations.
class Sample {
 public:
  Sample(const FitProblem& problem, std::optional<size_t> left_out) : problem_(problem) {
    for (size_t observation = 0; observation < problem.observations; ++observation)
      if (observation != left_out) used_.push_back(observation);
  }

  std::vector<Tangent> tangents(const Point& point) const {
    std::vector<Tangent> found(used_.size(), {0, Point(point.size())});
    problem_.for_each(used_.size(), [&](size_t index) {
      Tangent& tangent = found[index];
      for (size_t axis = 0; axis < point.size(); ++axis) {
        Point above = point;
        Point below = point;
        above[axis] += slope_span / 2;
        below[axis] -= slope_span / 2;
        tangent.slopes[axis] =
            (problem_.residual(used_[index], above) - problem_.residual(used_[index], below)) / slope_span;
      }
      tangent.at_origin = problem_.residual(used_[index], point) - dot(tangent.slopes, point);
    });
    return found;
  }

  /// The negative logarithm of the likelihood.
  double cost(const Point& point, double noise) const {
    std::vector<double> costs(used_.size());
    problem_.for_each(used_.size(), [&](size_t index) {
      const double deviations = problem_.residual(used_[index], point) / noise;
      costs[index] = (degrees_of_freedom + 1) / 2 * std::log1p(deviations * deviations / degrees_of_freedom);
    });
    return std::accumulate(costs.begin(), costs.end(), dot(point, point) / 2);
  }

 private:
  const FitProblem& problem_;
  std::vector<size_t> used_;
};

}  // namespace

Point robust_fit(const FitProblem& problem, std::optional<size_t> left_out) {
  const Sample sample(problem, left_out);
  Point point(problem.dimensions);
  for (int step = 0; step < most_steps; ++step) {
    Solution next = solve(sample.tangents(point), point);
    const double cost = sample.cost(point, next.noise);
    double gain = cost - sample.cost(next.point, next.noise);
    for (int halving = 0; gain <= 0 && halving < most_halvings; ++halving) {
      for (size_t axis = 0; axis < point.size(); ++axis)
        next.point[axis] = std::midpoint(point[axis], next.point[axis]);
      gain = cost - sample.cost(next.point, next.noise);
    }
    if (gain > 0) point = next.point;
    if (gain < least_gain) break;
  }
  return point;
}

std::vector<Point> fits_leaving_one_out(const FitProblem& problem, const Point& fitted) {
  std::vector<Point> points(problem.observations);
  if (problem.observations <= most_refitted) {
    problem.for_each(points.size(),
                     [&](size_t left_out) { points[left_out] = robust_fit(problem, left_out); });
    return points;
  }
  const std::vector<Tangent> all = Sample(problem, {}).tangents(fitted);
  problem.for_each(points.size(), [&](size_t left_out) {
    std::vector<Tangent> others = all;
    others.erase(others.begin() + static_cast<ptrdiff_t>(left_out));
    points[left_out] = solve(others, fitted).point;
  });
  return points;
}

}  // namespace trainyard
