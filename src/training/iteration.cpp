#include "training/iteration.hpp"

#include <algorithm>

namespace trainyard {
namespace {

/// Calls `apply` on each figure of `left` with the same figure of `right`.
template <class Function>
void for_each_figure(IterationFigures& left, const IterationFigures& right, Function apply) {
  using F = IterationFigures;
  for (const auto figure : {&F::full, &F::contiguous, &F::compute, &F::idle, &F::idle_without_updates,
                            &F::communication_span, &F::communication, &F::scheduling_delay, &F::bubble})
    apply(left.*figure, right.*figure);
  for (size_t kind = 0; kind < traffic_kinds; ++kind) apply(left.exposed[kind], right.exposed[kind]);
}

}  // namespace

IterationFigures& IterationFigures::operator+=(const IterationFigures& other) {
  for_each_figure(*this, other, [](Time& sum, Time more) { sum += more; });
  return *this;
}

IterationFigures IterationFigures::scaled(uint64_t numerator, uint64_t denominator) const {
  IterationFigures result;
  for_each_figure(result, *this, [&](Time& part, Time whole) { part = whole * numerator / denominator; });
  return result;
}

IterationFigures IterationFigures::scaled(double factor) const {
  IterationFigures result;
  for_each_figure(result, *this, [&](Time& part, Time whole) { part = whole.scaled(factor); });
  return result;
}

void IterationFigures::add_waiting(Time time) {
  for (Time* figure : {&full, &contiguous, &idle, &idle_without_updates, &communication_span, &communication,
                       &exposed[static_cast<size_t>(Traffic::data)]})
    *figure += time;
}

void IterationFigures::clamp() {
  for_each_figure(*this, {}, [](Time& figure, Time least) { figure = std::max(figure, least); });
}

}  // namespace trainyard
