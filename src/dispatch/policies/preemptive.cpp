#include "dispatch/policies/preemptive.hpp"

namespace trainyard {

PreemptivePolicy::PreemptivePolicy(Yard& yard)
    : Policy(yard), running_(yard.job_count(), [this](JobId job) { return standing(job); }) {}

void PreemptivePolicy::submit(JobId job) {
  waiting_.push(yard_.job(job), {standing(job).key, job});
}

void PreemptivePolicy::finish(JobId job) {
  running_.erase(job);
}

void PreemptivePolicy::rank_again(JobId job) {
  running_.erase(job);
  running_.insert(job, yard_.now());
}

void PreemptivePolicy::decide() {
  waiting_.begin_pass();
  running_.begin_walk();
  worst_running_.clear();
  max_gpus_ = UINT64_MAX;
  std::vector<Rank> preempted;

  std::optional<Rank> best = waiting_.find_best(max_gpus_);
  while (best || !displaced_.empty()) {
    if (displaced_.empty() || (best && *best < *displaced_.begin())) {
      admit(*best) ? waiting_.pop_found() : waiting_.pass_over_found();
      best = waiting_.find_best(max_gpus_);
      continue;
    }
    const Rank rank = displaced_.extract(displaced_.begin()).value();
    const bool stays = yard_.job(rank.job).gpus <= spare_gpus() && yard_.try_resume(rank.job);
    if (!stays && !admit(rank)) preempted.push_back(rank);
  }

  std::erase_if(promised_, [&](JobId job) { return yard_.try_resume(job); });
  for (const JobId job : promised_) yard_.try_start(job);
  promised_.clear();
  promised_gpus_ = 0;
  for (const Rank& rank : preempted) waiting_.push(yard_.job(rank.job), rank);
}

void PreemptivePolicy::decided(const Decision& decision) {
  for (const JobId job : decision.preempted) running_.erase(job);
  for (const Decision::Start& start : decision.started) running_.insert(start.job, yard_.now());
}

/// Whether `worst_running_` has, or can be extended to, an entry at `index` that ranks worse than `rank`.
bool PreemptivePolicy::has_victim(size_t index, const Rank& rank) {
  if (index < worst_running_.size()) return worst_running_[index] > rank;
  const std::optional<Rank> next = running_.next_worse_than(rank, yard_.now());
  if (next) worst_running_.push_back(*next);
  return next.has_value();
}

/// Finds GPUs for a job, among the free ones and those of worse jobs.
bool PreemptivePolicy::admit(const Rank& rank) {
  const uint32_t gpus = yard_.job(rank.job).gpus;
  size_t victims = 0;
  for (uint64_t available = spare_gpus(); available < gpus; ++victims) {
    if (!has_victim(victims, rank)) {
      max_gpus_ = available;
      return false;
    }
    available += yard_.job(worst_running_[victims].job).gpus;
  }
  for (size_t i = 0; i < victims; ++i) yard_.suspend(worst_running_[i].job);
  if (!yard_.takes_any_gpus(rank.job)) return clear_place(rank, victims);

  for (; victims > 0; --victims, worst_running_.pop_front()) displaced_.insert(worst_running_.front());
  promised_.push_back(rank.job);
  promised_gpus_ += gpus;
  return true;
}

/// For a job that needs certain GPUs, with the first `victims` suspended: suspends more until it fits, and
/// then spares all that are not in its way.
bool PreemptivePolicy::clear_place(const Rank& rank, size_t victims) {
  const auto fits = [&] { return yard_.job(rank.job).gpus <= spare_gpus() && yard_.fits(rank.job); };
  while (!fits()) {
    if (!has_victim(victims, rank)) {
      for (size_t i = 0; i < victims; ++i) yard_.try_resume(worst_running_[i].job);
      return false;
    }
    yard_.suspend(worst_running_[victims++].job);
  }
  while (victims-- > 0) {
    const auto victim = worst_running_.begin() + static_cast<ptrdiff_t>(victims);
    yard_.try_resume(victim->job);
    if (fits()) continue;
    yard_.suspend(victim->job);
    displaced_.insert(*victim);
    worst_running_.erase(victim);
  }
  return yard_.try_start(rank.job);
}

}  // namespace trainyard
