#pragma once

#include <memory>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "collectives/collective_queue.hpp"

namespace trainyard {

/// Keeps a scheduler's view of some jobs up to date, and carries out what it decides.
class SchedulerDriver final : private SchedulerControls {
 public:
  /// `queues` may have collectives under way. `settings` must outlive it.
  SchedulerDriver(const SchedulerEntry& entry, const Settings& settings,
                  std::span<CollectiveQueue* const> queues);

  void hear(const SchedulerNews& news);

  /// Lets the scheduler decide, if there is news that calls for it.
  std::optional<DecisionRecord> decide(Time now);

 private:
  const Jobs& active() const override { return active_; }
  const std::vector<const ScheduledJob*>& changed() const override { return changed_; }
  void start_chunk(const ScheduledJob& job, const AvailableLayer& layer, uint64_t elements) override;
  void set_priority(const ScheduledJob& job, uint32_t priority) override;
  double idle_seconds(const ScheduledJob& job) override;

  const Settings& settings_;
  std::unique_ptr<Scheduler> scheduler_;  ///< Null for `none`, under which only departures are news.
  bool may_set_priorities_;
  std::unordered_map<CommunicatorId, CollectiveQueue*> queues_;  ///< Those that the scheduler has seen.
  Jobs active_;
  std::vector<const ScheduledJob*> changed_;
  bool decision_wanted_ = false;
  DecisionRecord decision_;
};

}  // namespace trainyard
