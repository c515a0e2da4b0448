#include "lifecycle/job_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "lifecycle/fast_forward.hpp"
#include "lifecycle/stalemate.hpp"

namespace trainyard {
namespace {

bool is_endless(const Job& job) {
  return job.recipe ? job.iterations == Job::endless : job.duration == Time::never();
}

}  // namespace

JobTable::JobTable(const Scenario& scenario, Observer* observer)
    : scenario_(scenario),
      observer_(observer),
      most_simulated_(std::max(iterations_to_simulate(scenario), 1.0)),
      records_(scenario.jobs.size()),
      stages_(scenario.jobs.size(), Stage::unsubmitted),
      started_(scenario.jobs.size()) {
  for (const Job& job : scenario.jobs) {
    if (job.rejected || job.background) continue;
    ++foreground_left_;
    work_ += work_of(job, job.iterations);
  }
}

double JobTable::work_of(const Job& job, uint64_t iterations) const {
  if (job.background) return 0;
  return job.recipe ? std::min(static_cast<double>(iterations), most_simulated_) * job.gpus : 1;
}

void JobTable::submit(JobId job, Time now) {
  stages_[job] = Stage::waiting;
  if (observer_ != nullptr) observer_->job_submitted(job, now);
}

Time JobTable::start(JobId job, const Allocation& allocation, Time now) {
  JobRecord& record = records_[job];
  const Time overhead = record.started ? scenario_.settings.dispatch.restart_overhead : Time();
  if (!std::exchange(record.started, true)) {
    record.start = now;
    started_[job] = std::make_unique<Started>();
  }
  record.allocation = allocation;
  stages_[job] = Stage::running;
  ++running_jobs_;
  if (scenario_.jobs[job].background) ++running_in_background_;
  if (is_endless(scenario_.jobs[job])) ++running_endless_;
  preemptions_.job_started(job, now);
  if (observer_ != nullptr) observer_->job_started(job, now, allocation);
  started_[job]->since = now;
  return started_[job]->working_since = now + overhead;
}

void JobTable::enter(const Departure& departure) {
  JobRecord& record = records_[departure.job];
  record.iterations = departure.iterations;
  record.simulated_iterations += departure.simulated_iterations;
  record.cut_off = departure.cut_off;
  if (!departure.communicated) record.algorithm.clear();
  record.figures += departure.figures;
  const NetworkSettings& network = scenario_.settings.network;
  if (network.model != NetworkModel::ideal) record.bytes_sent += __uint128_t{departure.packets} * network.mtu;
  note_progress(departure.job, departure.iterations);
}

void JobTable::note_progress(JobId job, uint64_t iterations) {
  Started* started = started_[job].get();
  if (started == nullptr || iterations <= started->iterations_seen) return;
  const Job& described = scenario_.jobs[job];
  work_done_ += work_of(described, iterations) -
                work_of(described, std::exchange(started->iterations_seen, iterations));
}

void JobTable::stop(JobId job, Time now) {
  Started& started = *started_[job];
  records_[job].held += now - started.since;
  started.elapsed += std::max(now - started.working_since, Time());
  --running_jobs_;
  if (scenario_.jobs[job].background) --running_in_background_;
  if (is_endless(scenario_.jobs[job])) --running_endless_;
}

void JobTable::preempt(JobId job, Time now) {
  stop(job, now);
  stages_[job] = Stage::waiting;
  ++records_[job].preemptions;
  preemptions_.job_preempted(job, now);
  if (observer_ != nullptr) observer_->job_preempted(job, now);
}

void JobTable::finish(JobId job, Time now) {
  const Job& described = scenario_.jobs[job];
  if (std::exchange(stages_[job], Stage::finished) == Stage::running) stop(job, now);
  started_[job].reset();
  ++finished_jobs_;
  if (!described.background) --foreground_left_;

  JobRecord& record = records_[job];
  record.finish = now;
  if (described.recipe) {
    // Skipped iterations are credited with the means of a few, which can add up to more time than there was.
    record.figures.compute = std::min(record.figures.compute, record.held);
    // Waiting for the job's slowest process, for a restart or in the queue belongs to no iteration.
    const Time more_idle = now - record.start - record.figures.compute - record.figures.idle;
    record.figures.idle += more_idle;
    record.figures.idle_without_updates = std::max(record.figures.idle_without_updates + more_idle, Time());
  } else {
    work_done_ += work_of(described, 0);
  }
  if (observer_ != nullptr) observer_->job_finished(job, record);
}

Time JobTable::time_left(JobId job, Time now) const {
  const Job& described = scenario_.jobs[job];
  if (is_endless(described)) return Time::never();
  const Started* started = started_[job].get();
  if (started == nullptr) return described.duration;
  const Time left = described.duration - started->elapsed;
  return stages_[job] == Stage::running ? left - std::max(now - started->working_since, Time()) : left;
}

std::vector<std::string> JobTable::describe_queue() const {
  std::vector<std::string> lines;
  for (JobId job = 0; job < stages_.size(); ++job)
    if (stages_[job] == Stage::running && is_endless(scenario_.jobs[job]))
      lines.push_back(
          fmt::format("{} holds {} GPUs in the background, and waits for the other jobs to end; give it a "
                      "length, or leave them room",
                      describe_job(scenario_, job), scenario_.jobs[job].gpus));
  for (JobId job = 0; job < stages_.size(); ++job)
    if (stages_[job] == Stage::waiting)
      lines.push_back(
          fmt::format("{} waits for {} GPUs", describe_job(scenario_, job), scenario_.jobs[job].gpus));
  return lines;
}

}  // namespace trainyard
