#include "prediction/predictor.hpp"

#include <algorithm>
#include <cmath>

namespace trainyard {
namespace {

/// More reviews follow the neighbours more closely. Errors average out over many jobs, so those get fewer.
double review_interval(size_t jobs) {
  return std::clamp(static_cast<double>(jobs) / 2e6, 1.0 / 128, 1.0 / 16);
}

/// A job's neighbours do not see it before its first review. Only a run of very many jobs puts that off
/// noticeably, so that other threads have time to plan.
double planning_time(size_t jobs) {
  return std::min(static_cast<double>(jobs) / 3e7, 1.0 / 16);
}

/// The next multiple of a power of two that is at most `wait`, so that jobs which start together look
/// together.
Time next_round_time(Time now, Time wait) {
  const Time::Ticks interval = Time::Ticks{1} << std::ilogb(std::max(wait.in_ps(), 1.0));
  return Time::ps((now.ticks() | (interval - 1)) + 1);
}

}  // namespace

Predictor::Predictor(const Scenario& scenario, Probe probe, uint32_t threads,
                     std::function<void(const PredictedDeparture&)> on_departure)
    : scenario_(scenario),
      on_departure_(std::move(on_departure)),
      review_interval_(review_interval(scenario.jobs.size())),
      planning_time_(planning_time(scenario.jobs.size())),
      tables_(scenario, std::move(probe)),
      contention_(scenario.topology->links().size()),
      running_(scenario.jobs.size()),
      planning_(threads),
      places_(scenario.jobs.size()) {}

void Predictor::launch(Launch launch, Time now) {
  const JobId id = launch.job;
  const Time begin = launch.begin;
  PredictedJob& job = *(running_[id] = std::make_unique<PredictedJob>(scenario_, std::move(launch), now));
  planning_.begin(job);
  agenda_.push(
      {std::min(next_round_time(begin, job.length(begin).scaled(planning_time_)), job.finish(begin)), id});
}

void Predictor::stop(const std::vector<JobId>& jobs, Time now) {
  std::vector<PredictedJob*> unreviewed;
  for (const JobId job : jobs)
    if (!running_[job]->has_joined()) unreviewed.push_back(running_[job].get());
  review(unreviewed, now);
  for (const JobId job : jobs) {
    agenda_.erase(job);
    remove(job, now, false);
  }
}

void Predictor::advance() {
  const Time now = next_time();
  std::vector<PredictedJob*> due;
  while (next_time() == now) {
    PredictedJob& job = *running_[agenda_.top().job];
    agenda_.erase(job.id());
    if (job.has_joined() && job.finish(now) == now)
      remove(job.id(), now, true);
    else
      due.push_back(&job);
  }
  review(due, now);
  for (const PredictedJob* job : due) {
    const Time wait = std::max(job->length(now).scaled(review_interval_), job->period() / 2);
    agenda_.push({std::min(job->may_contend() ? next_round_time(now, wait) : Time::never(), job->finish(now)),
                  job->id()});
  }
}

void Predictor::review(std::span<PredictedJob* const> jobs, Time now) {
  for (PredictedJob* job : jobs) {
    if (job->has_joined()) continue;
    planning_.finish(*job);
    job->join(tables_, contention_);
  }
  for (PredictedJob* job : jobs) job->look_at(contention_);
  for (PredictedJob* job : jobs) job->change_pace(now);
  reviews_ += jobs.size();
}

void Predictor::remove(JobId job, Time now, bool finished) {
  on_departure_(running_[job]->leave(now, finished, contention_));
  running_[job].reset();
}

}  // namespace trainyard
