#include "prediction/predictor.hpp"

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <cmath>

namespace trainyard {
namespace {

/// More reviews follow the neighbours more closely. Errors average out over many jobs, so those get fewer.
int64_t least_reviews_per_job(size_t jobs) {
  return std::clamp<int64_t>(static_cast<int64_t>(2'000'000 / (jobs + 1)), 16, 128);
}

/// Less work than this, in links, is over before another thread has joined in.
constexpr size_t least_parallel_size = 200;

}  // namespace

struct Predictor::Threads {
  tbb::task_arena arena;
};

Predictor::Predictor(const Scenario& scenario, Probe probe, uint32_t threads,
                     std::function<void(const PredictedDeparture&)> on_departure)
    : scenario_(scenario),
      on_departure_(std::move(on_departure)),
      threads_(threads > 1 ? std::make_unique<Threads>(Threads{tbb::task_arena(static_cast<int>(threads))})
                           : nullptr),
      reviews_per_job_(least_reviews_per_job(scenario.jobs.size())),
      tables_(scenario, std::move(probe)),
      contention_(scenario.topology->links().size()),
      running_(scenario.jobs.size()),
      places_(scenario.jobs.size()) {}

Predictor::~Predictor() = default;

void Predictor::launch(Launch launch, Time now) {
  const JobId id = launch.job;
  const Time begin = launch.begin;
  running_[id] = std::make_unique<PredictedJob>(scenario_, std::move(launch), now);
  agenda_.push({std::min(next_review(*running_[id], begin), running_[id]->finish(begin)), id});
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
  for (const PredictedJob* job : due)
    agenda_.push(
        {std::min(job->size() == 0 ? Time::never() : next_review(*job, now), job->finish(now)), job->id()});
}

void Predictor::review(std::span<PredictedJob* const> jobs, Time now) {
  std::vector<PredictedJob*> joining;
  for (PredictedJob* job : jobs)
    if (!job->has_joined()) joining.push_back(job);
  for_each(joining, &PredictedJob::plan);
  for (PredictedJob* job : joining) job->join(tables_, contention_);
  for_each(jobs, [this](PredictedJob& job) { job.look_at(contention_); });
  for (PredictedJob* job : jobs) job->change_pace(now);
  reviews_ += jobs.size();
}

void Predictor::for_each(std::span<PredictedJob* const> jobs,
                         const std::function<void(PredictedJob&)>& work) {
  std::vector<std::pair<size_t, PredictedJob*>> sized;
  size_t total = 0;
  for (PredictedJob* job : threads_ ? jobs : jobs.first(0))
    total += sized.emplace_back(job->size(), job).first;
  if (total < least_parallel_size || jobs.size() < 2) {
    for (PredictedJob* job : jobs) work(*job);
    return;
  }
  // The largest go first, so that all threads end together.
  std::ranges::sort(sized, std::greater());
  std::atomic<size_t> next = 0;
  threads_->arena.execute([&] {
    tbb::parallel_for(0, threads_->arena.max_concurrency(), [&](int) {
      for (size_t index = next++; index < sized.size(); index = next++) work(*sized[index].second);
    });
  });
}

/// Reviews fall on multiples of a power of two, so that many jobs have theirs together.
Time Predictor::next_review(const PredictedJob& job, Time now) const {
  const Time longest = std::max({job.length(now) / reviews_per_job_, job.period() / 2, Time::ps(1)});
  const Time::Ticks interval = Time::Ticks{1} << std::ilogb(longest.in_ps());
  return Time::ps((now.ticks() | (interval - 1)) + 1);
}

void Predictor::remove(JobId job, Time now, bool finished) {
  on_departure_(running_[job]->leave(now, finished, contention_));
  running_[job].reset();
}

}  // namespace trainyard
