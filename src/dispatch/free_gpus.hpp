#pragma once

#include <map>
#include <optional>
#include <vector>

#include "dispatch/index_set.hpp"
#include "dispatch/running_totals.hpp"
#include "experiment/settings.hpp"

namespace trainyard {

/// How many GPUs are free on each worker, indexed so that a placement need not look at every worker. In its
/// questions `least`, from 1 to a worker's GPUs, selects the workers with at least that many free.
class FreeGpus {
 public:
  /// Everything is free. `cluster` must outlive this.
  explicit FreeGpus(const ClusterSettings& cluster);

  const ClusterSettings& cluster() const { return cluster_; }
  uint64_t total() const { return total_; }
  uint32_t on(WorkerId worker) const { return free_[worker]; }
  const std::vector<uint32_t>& by_worker() const { return free_; }

  uint32_t count_workers(uint32_t least) const { return workers_with_[least]; }
  uint32_t count_workers(uint32_t least, RackId rack) const { return rack_workers_with_[slot(least, rack)]; }

  /// The selected worker with the fewest free GPUs, and then the lowest number.
  std::optional<WorkerId> tightest_worker(uint32_t least) const;

  /// The first worker, from the number `from` on, with exactly `free` GPUs free.
  std::optional<WorkerId> worker_with(uint32_t free, WorkerId from) const;

  /// Up to `limit` of a rack's selected workers: most free GPUs first, then by number.
  std::vector<WorkerId> emptiest_workers(uint32_t least, RackId rack, size_t limit) const;

  /// The rack with the fewest selected workers that has at least `workers` of them, and then the lowest
  /// number.
  std::optional<RackId> tightest_rack(uint32_t least, uint32_t workers) const;

  /// The rack after `rack` in the order of `tightest_rack`.
  std::optional<RackId> next_tightest_rack(uint32_t least, RackId rack) const;

  /// The rack with the most selected workers, if it has any, and then the lowest number.
  std::optional<RackId> emptiest_rack(uint32_t least) const;

  /// The rack after `rack` in the order of `emptiest_rack`.
  std::optional<RackId> next_emptiest_rack(uint32_t least, RackId rack) const;

  /// How many groups of `group` GPUs, each within a worker, are free.
  uint64_t count_groups(uint32_t group) const;

  /// The free groups of `group` GPUs, by worker.
  const RunningTotals& groups_by_worker(uint32_t group) const;

  bool has(const Allocation& allocation) const;
  void take(const Allocation& allocation);
  void give_back(const Allocation& allocation);

 private:
  size_t slot(uint32_t least, RackId rack) const {
    return size_t{rack} * (cluster_.gpus_per_worker + 1) + least;
  }
  size_t worker_key(uint32_t free, WorkerId worker) const { return free * free_.size() + worker; }
  size_t rack_key(uint32_t workers, RackId rack) const { return size_t{workers} * cluster_.racks + rack; }
  std::optional<RackId> rack_from(uint32_t least, size_t key) const;
  std::optional<RackId> emptiest_rack_below(uint32_t least, uint32_t workers) const;
  void set_free(WorkerId worker, uint32_t free);

  const ClusterSettings& cluster_;
  uint64_t total_;
  std::vector<uint32_t> free_;
  std::vector<uint32_t> workers_with_;
  std::vector<uint32_t> rack_workers_with_;
  IndexSet workers_;             ///< Of worker keys.
  std::vector<IndexSet> racks_;  ///< Of rack keys, by `least`.
  /// Kept only for the group sizes that have been asked about.
  mutable std::map<uint32_t, RunningTotals> groups_;
};

}  // namespace trainyard
