#pragma once

#include <array>
#include <vector>

#include "prediction/footprint.hpp"

namespace trainyard {

/// A burst among other jobs' bursts. Jobs are taken to send independently of each other, each for its own
/// share of the time. What they cost each other is a mean over imagined instants, at each of which some are
/// sending.
class Contender {
 public:
  static constexpr size_t instants = 64;
  using ByInstant = std::array<float, instants>;

  /// `burst` must outlive it.
  Contender(JobId job, const Burst& burst) : job_(job), burst_(burst) { slowdowns_.fill(1); }

  /// For how long it is under way in an iteration, as last worked out.
  double time() const;

  /// Chooses the instants at which it sends, by `random_bits`, for iterations that last `period`.
  void spread_over(double period, uint64_t random_bits);

 private:
  friend class Contention;

  JobId job_;
  const Burst& burst_;
  std::array<double, Burst::most_sizes> slowdowns_{};  ///< By size.
  ByInstant utilisation_{};                            ///< Of its busiest link.
  ByInstant in_flight_{};
};

/// Knows who uses each link, and works out how they slow each other.
class Contention {
 public:
  explicit Contention(size_t links) : uses_(links) {}

  /// It must stay where it is until it is removed.
  void add(const Contender& contender);
  void remove(const Contender& contender);

  /// Gives `contender` its time beside the others as they are.
  void slow_down(Contender& contender) const;

 private:
  struct Use {
    const Contender* contender = nullptr;
    JobId job = 0;
    float load = 0;
    float channels = 0;
  };

  bool may_fill(const Burst::LinkLoad& own, JobId job) const;

  std::vector<std::vector<Use>> uses_;  ///< By link.
};

}  // namespace trainyard
