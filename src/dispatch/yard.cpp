#include "dispatch/yard.hpp"

#include <algorithm>
#include <utility>

namespace trainyard {

Yard::Yard(const Scenario& scenario, Dispatcher::RemainingWork remaining)
    : scenario_(scenario),
      remaining_(std::move(remaining)),
      placer_(scenario.settings, scenario.extensions),
      free_(scenario.settings.cluster),
      owners_(scenario.settings.cluster),
      runs_(scenario.jobs.size()) {}

Time Yard::length(JobId id) const {
  const Job& described = job(id);
  if (!described.recipe) return std::min(described.duration, forever);
  if (described.iterations >= Job::endless) return forever;
  return std::min(described.recipe->ideal_time(described.iterations), forever);
}

Time Yard::expected_length(JobId id) const {
  const std::optional<Time>& limit = job(id).time_limit;
  return settings().estimate == Estimate::time_limit && limit ? std::min(*limit, forever) : length(id);
}

Time Yard::work_done(JobId id) const {
  const Run* run = runs_[id].get();
  if (!run) return {};
  if (run->stage == Stage::preempted || now_ <= run->work_begins) return run->work_done;
  // Without a model, or without an end to count back from, the time that has passed is the work done.
  if (job(id).recipe && length(id) < forever) return length(id) - remaining_(id, now_);
  return run->work_done + now_ - run->work_begins;
}

Time Yard::expected_remaining(JobId id) const {
  const Time expected = expected_length(id);
  return expected == forever ? forever : std::max(expected - work_done(id), Time());
}

bool Yard::runs_like_clockwork(JobId id) const {
  const Run* run = runs_[id].get();
  return !job(id).recipe && run && run->stage != Stage::preempted && now_ >= run->work_begins &&
         expected_length(id) < forever;
}

Time Yard::time_held(JobId id) const {
  const Run* run = runs_[id].get();
  if (!run) return {};
  return run->stage == Stage::preempted ? run->time_held : run->time_held + now_ - run->start;
}

bool Yard::try_start(JobId id) {
  std::optional<Allocation> allocation = placer_.place(id, job(id), free_);
  if (!allocation) return false;
  free_.take(*allocation);
  started_.push_back({id, std::move(*allocation)});
  return true;
}

void Yard::cancel_start(JobId id) {
  const auto start =
      std::find_if(started_.rbegin(), started_.rend(), [&](const auto& one) { return one.job == id; });
  free_.give_back(start->allocation);
  started_.erase(std::next(start).base());
}

void Yard::suspend(JobId id) {
  free_.give_back(runs_[id]->allocation);
  runs_[id]->stage = Stage::suspended;
  suspended_.push_back(id);
}

bool Yard::try_resume(JobId id) {
  Run* run = runs_[id].get();
  if (!run || run->stage != Stage::suspended || !free_.has(run->allocation)) return false;
  free_.take(run->allocation);
  run->stage = Stage::running;
  return true;
}

const Allocation& Yard::allocation_of(JobId id) const {
  if (runs_[id] && runs_[id]->stage == Stage::running) return runs_[id]->allocation;
  return std::ranges::find(started_, id, &Decision::Start::job)->allocation;
}

bool Yard::fits_after(JobId id, const std::vector<JobId>& ending) {
  for (const JobId other : ending) free_.give_back(allocation_of(other));
  const bool would_fit = fits(id);
  for (const JobId other : ending) free_.take(allocation_of(other));
  return would_fit;
}

void Yard::finish(JobId id) {
  free_.give_back(runs_[id]->allocation);
  owners_.release(id, runs_[id]->allocation);
  runs_[id].reset();
  --running_jobs_;
}

Decision Yard::end_decision() {
  Decision decision;
  for (const JobId id : suspended_) {
    Run& run = *runs_[id];
    if (run.stage != Stage::suspended) continue;
    run.work_done = work_done(id);
    run.time_held = time_held(id);
    run.stage = Stage::preempted;
    owners_.release(id, run.allocation);
    decision.preempted.push_back(id);
  }
  suspended_.clear();
  std::ranges::sort(decision.preempted);

  decision.started = std::exchange(started_, {});
  for (Decision::Start& start : decision.started) {
    owners_.assign(start.job, start.allocation);
    std::unique_ptr<Run>& run = runs_[start.job];
    const Time overhead = run ? settings().restart_overhead : Time();
    if (!run) run = std::make_unique<Run>();
    run->allocation = start.allocation;
    run->stage = Stage::running;
    run->start = now_;
    run->work_begins = now_ + overhead;
  }
  running_jobs_ = running_jobs_ + decision.started.size() - decision.preempted.size();
  return decision;
}

}  // namespace trainyard
