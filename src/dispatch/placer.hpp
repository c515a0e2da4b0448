#pragma once

#include <optional>
#include <string>
#include <vector>

#include "dispatch/placement.hpp"
#include "workload/scenario.hpp"

namespace trainyard {

/// All about a job that decides whether it can be placed. Footprints sort by their GPUs first.
struct Footprint {
  explicit Footprint(const Job& job);

  uint32_t gpus;
  uint32_t group;
  std::vector<WorkerId> pinned;  ///< In rising order.

  friend auto operator<=>(const Footprint&, const Footprint&) = default;
};

/// Places jobs by their pins, or by the experiment's placement and its fallbacks.
class Placer {
 public:
  /// What it is given must outlive the placer.
  explicit Placer(const Settings& settings, const Extensions* extensions = nullptr);

  /// Where the job would go now, by rising worker number, or nothing.
  std::optional<Allocation> place(JobId id, const Job& job, const FreeGpus& free) const;

  /// Whether the job can be placed whenever as many GPUs are free as it needs.
  bool takes_any_gpus(const Job& job) const;

  std::optional<std::string> why_never_placed(const Job& job) const;

 private:
  Demand demand_of(JobId id, const Job& job) const;

  const Settings& settings_;
  std::vector<PlacementEntry> chain_;
};

}  // namespace trainyard
