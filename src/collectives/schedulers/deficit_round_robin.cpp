#include <algorithm>
#include <tuple>

#include "collectives/scheduler.hpp"
#include "core/sorted.hpp"

namespace trainyard {
namespace {

class DeficitRoundRobin final : public Scheduler {
 public:
  explicit DeficitRoundRobin(SchedulerSettings settings) : settings_(std::move(settings)) {}

  void job_left(const ScheduledJob& job) override {
    std::erase_if(accounts_, [&](const Account& account) { return account.job == &job; });
    std::erase(round_, &job);
  }

  void decide(SchedulerControls& controls) override {
    update_accounts(controls);
    std::erase_if(round_, [](const ScheduledJob* job) { return job->in_flight.empty(); });
    if (round_.empty()) start_round(controls);
  }

 private:
  /// An active job, and the elements that it counts as having been served.
  struct Account {
    uint64_t served = 0;
    const ScheduledJob* job = nullptr;
    bool operator<(const Account& other) const {
      return std::tie(served, job->job, job->id) < std::tie(other.served, other.job->job, other.job->id);
    }
  };

  void update_accounts(const SchedulerControls& controls) {
    std::erase_if(accounts_, [](const Account& account) { return account.job->available.empty(); });
    if (accounts_.size() == controls.active().size()) return;
    const uint64_t least =
        accounts_.empty() ? 0 : std::min_element(accounts_.begin(), accounts_.end())->served;
    for (const ScheduledJob* job : controls.changed()) {
      const bool known = std::any_of(accounts_.begin(), accounts_.end(),
                                     [&](const Account& account) { return account.job == job; });
      if (!known) accounts_.push_back({least, job});
    }
  }

  bool conflicts_with_round(const ScheduledJob& job) const {
    return std::any_of(round_.begin(), round_.end(), [&](const ScheduledJob* other) {
      return settings_.exclusive ? overlap(job.switches, other->switches) : overlap(job.links, other->links);
    });
  }

  void start_round(SchedulerControls& controls) {
    std::sort(accounts_.begin(), accounts_.end());
    uint64_t previous = UINT64_MAX;
    for (Account& account : accounts_) {
      const AvailableLayer& layer = account.job->available.front();
      const uint64_t elements = std::min(layer.unstarted, settings_.chunk_elements);
      if (elements > previous || conflicts_with_round(*account.job)) continue;
      controls.start_chunk(*account.job, layer, elements);
      account.served += elements;
      round_.push_back(account.job);
      previous = elements;
    }
  }

  SchedulerSettings settings_;
  std::vector<Account> accounts_;
  std::vector<const ScheduledJob*> round_;  ///< Those whose chunk has not ended.
};

}  // namespace

SchedulerEntry deficit_round_robin_scheduler() {
  return {
      .name = "deficit_round_robin",
      .help =
          "Rounds of chunks that do not conflict, least served job first. Reads chunk_elements and "
          "exclusive.",
      .make = [](const SchedulerSettings& settings) { return std::make_unique<DeficitRoundRobin>(settings); },
      .uses_chunks = true};
}

}  // namespace trainyard
