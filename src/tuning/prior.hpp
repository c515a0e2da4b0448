#pragma once

#include <vector>

#include "session/constants.hpp"
#include "tuning/robust_fit.hpp"

namespace trainyard {

/// How far each constant may be expected to lie from its starting value, on other software. It maps a fit's
/// points to constants: the first coordinate slows all compute, and each other slows one constant.
class Prior {
 public:
  /// Around the constants of `settings` and `gpu`.
  Prior(const Settings& settings, const GpuFigures& gpu);

  size_t dimensions() const { return 1 + axes_.size(); }

  ConstantValues at(const Point& point) const;

  /// Keeps the constants for which `matters(start, changed)`, where `changed` has that one much slower.
  void keep(const std::function<bool(const ConstantValues& start, const ConstantValues& changed)>& matters);

  /// Runs that agree on a far-off speed are no outliers. This moves the origin to within one deviation of
  /// `slowdown`, the logarithm of how much longer they took.
  void reach(double slowdown);

 private:
  /// The logarithm of a constant plus `offset` is normal. An offset lets it start at 0.
  struct Axis {
    const char* name;
    double spread;  ///< Its standard deviation; negative if less is slower.
    bool follows_speed = false;
    double offset = 0;
    double start = 0;
  };

  std::vector<Axis> axes_;
  double centre_ = 0;  ///< The slowdown at the origin.
};

}  // namespace trainyard
