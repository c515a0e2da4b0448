#include <algorithm>

#include "dispatch/policies/preemptive.hpp"

namespace trainyard {
namespace {

/// Discretised two-dimensional least attained service (Gu et al., NSDI 2019). A job's key is its queue.
class Tiresias : public PreemptivePolicy {
 public:
  explicit Tiresias(Yard& yard)
      : PreemptivePolicy(yard), thresholds_(yard.settings().thresholds), places_(yard.job_count()) {
    std::ranges::sort(thresholds_);
  }

  void finish(JobId job) override {
    PreemptivePolicy::finish(job);
    crossings_.erase(job);
  }

  void decide() override {
    while (next_decision() <= yard_.now()) {
      const JobId job = crossings_.top().job;
      crossings_.erase(job);
      rank_again(job);
      await_crossing(job);
    }
    PreemptivePolicy::decide();
  }

  void decided(const Decision& decision) override {
    PreemptivePolicy::decided(decision);
    for (const JobId job : decision.preempted) crossings_.erase(job);
    for (const Decision::Start& start : decision.started) await_crossing(start.job);
  }

  Time next_decision() const override { return crossings_.empty() ? Time::never() : crossings_.top().key; }

 private:
  Time attained(JobId job) const { return yard_.time_held(job) * yard_.job(job).gpus; }

  Standing standing(JobId job) const override {
    return {Time::ps(std::ranges::upper_bound(thresholds_, attained(job)) - thresholds_.begin())};
  }

  void await_crossing(JobId job) {
    const auto next = std::ranges::upper_bound(thresholds_, attained(job));
    if (next == thresholds_.end()) return;
    const uint32_t gpus = yard_.job(job).gpus;
    const Time crossing = yard_.now() + (*next - attained(job) + Time::ps(gpus - 1)) / gpus;
    crossings_.push({crossing, job});
  }

  std::vector<Time> thresholds_;
  HeapPlaces places_;
  RankHeap<> crossings_{places_};  ///< When each running job reaches its next threshold.
};

}  // namespace

PolicyEntry tiresias_policy() {
  return {"tiresias", "Preemptive: least attained GPU time first, in the queues that `thresholds` divide.",
          make_policy<Tiresias>, /*preemptive=*/true};
}

}  // namespace trainyard
