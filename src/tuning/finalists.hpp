#pragma once

#include "tuning/layout_search.hpp"

namespace trainyard {

/// Chooses which layouts are simulated, round by round, and ranks them. Estimates take links to be idle, so
/// where simulations turn out slower, later rounds try layouts that use the network in other ways.
class Finalists {
 public:
  /// `job` and `pool` must outlive it.
  Finalists(const LoneTransformer& job, TaskPool& pool);

  /// Simulates the first of `layouts`, which are sorted by their estimates, and the job's own.
  void simulate_best(const std::vector<RankedLayout>& layouts);

  /// Simulates those of `layouts` that might still win.
  void simulate_rivals(const std::vector<RankedLayout>& layouts);

  Time best_time() const;

  /// Gives the ranking's layouts their simulations, and puts the finalists first.
  void rank(LayoutRanking& ranking) const;

 private:
  void simulate(std::vector<RankedLayout> round);
  std::vector<RankedLayout> rivals(const std::vector<RankedLayout>& layouts) const;
  const RankedLayout* find(const Layout& layout) const;

  const LoneTransformer& job_;
  TaskPool& pool_;
  size_t per_round_;
  std::vector<RankedLayout> simulated_;
  bool own_is_extra_ = false;  ///< It was simulated only because it is the job's.
};

}  // namespace trainyard
