#include "lifecycle/supervisor.hpp"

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

/// A job's weight in the progress bar.
double work_of(const Job& job, uint64_t iterations) {
  if (job.background) return 0;
  return job.recipe ? static_cast<double>(iterations) * job.gpus : 1;
}

}  // namespace

/// One attempt of a job that has processes.
struct Supervisor::Training {
  uint32_t ranks = 0;
  JobPlans plans;
  Ledger ledger;
};

struct Supervisor::Started {
  Time since;
  Time working_since;                  ///< After any restart overhead.
  Time elapsed;                        ///< Of a fixed length, up to the last preemption.
  std::unique_ptr<Training> training;  ///< Only while it runs.
};

Supervisor::Supervisor(const Scenario& scenario, Supervision supervision, SupervisorOutbox& outbox)
    : scenario_(scenario),
      supervision_(std::move(supervision)),
      outbox_(outbox),
      dispatcher_(scenario, [this](JobId job, Time) { return remaining_work(job); }),
      planner_(scenario),
      records_(scenario.jobs.size()),
      stages_(scenario.jobs.size(), Stage::unsubmitted),
      started_(scenario.jobs.size()),
      alarms_(scenario.jobs.size()) {
  if (scenario.settings.training.fast_forward)
    fast_forward_ = std::make_unique<FastForward>(static_cast<SleepControls&>(*this), scenario.jobs.size());
  for (const Job& job : scenario.jobs) {
    if (job.rejected || job.background) continue;
    ++foreground_left_;
    work_ += work_of(job, job.iterations);
  }
  if (!all_finished()) outbox_.set_alarm(scenario.jobs.front().submit, {Alarm::Kind::submit});
}

Supervisor::~Supervisor() = default;

bool Supervisor::is_current(Attempt attempt) const {
  return stages_[attempt.job] == Stage::running && attempt.number == attempt_of(attempt.job).number;
}

void Supervisor::ring(const Alarm& alarm, Time now) {
  if (all_finished()) return;
  now_ = now;
  handle(alarm);
  announce_alarm();
}

void Supervisor::announce_alarm() {
  if (const std::optional<JobAlarms::Due> due = alarms_.announce())
    outbox_.set_alarm(due->at, {due->wakes ? Alarm::Kind::wake : Alarm::Kind::finish, due->job});
}

void Supervisor::handle(const Alarm& alarm) {
  switch (alarm.kind) {
    case Alarm::Kind::finish:
      if (alarms_.take({now_, alarm.job})) finish(alarm.job);
      return;
    case Alarm::Kind::wake:
      if (alarms_.take({now_, alarm.job, true})) fast_forward_->alarm(alarm.job, now_);
      return;
    case Alarm::Kind::submit:
      return submit_due_jobs();
    case Alarm::Kind::decide:
      if (std::exchange(decision_wanted_, false) || dispatcher_.next_decision() <= now_) decide();
      return;
  }
}

void Supervisor::submit_due_jobs() {
  const std::vector<Job>& jobs = scenario_.jobs;
  for (; next_submission_ < jobs.size() && jobs[next_submission_].submit <= now_; ++next_submission_) {
    if (jobs[next_submission_].rejected) continue;
    if (supervision_.solo) return start(next_submission_, supervision_.solo->second);
    stages_[next_submission_] = Stage::waiting;
    dispatcher_.submit(next_submission_, now_);
    for (Observer* observer : supervision_.observers) observer->job_submitted(next_submission_, now_);
    want_decision();
  }
  if (next_submission_ < jobs.size())
    outbox_.set_alarm(jobs[next_submission_].submit, {Alarm::Kind::submit});
  else if (!decision_wanted_)
    refuse_endless_wait();
}

void Supervisor::want_decision() {
  if (!std::exchange(decision_wanted_, true)) outbox_.set_alarm(now_, {Alarm::Kind::decide});
}

void Supervisor::decide() {
  const Decision decision = dispatcher_.decide(now_);
  for (const JobId job : decision.preempted) {
    stop(job);
    stages_[job] = Stage::waiting;
    ++records_[job].preemptions;
    for (Observer* observer : supervision_.observers) observer->job_preempted(job, now_);
  }
  for (const Decision::Start& started : decision.started) start(started.job, started.allocation);

  const Time next = dispatcher_.next_decision();
  if (std::exchange(policy_alarm_, next) != next && next != Time::never())
    outbox_.set_alarm(next, {Alarm::Kind::decide});
  peak_waiting_jobs_ = std::max<uint64_t>(peak_waiting_jobs_, dispatcher_.waiting_jobs());
  for (Observer* observer : supervision_.observers)
    observer->cluster_changed({now_, dispatcher_.busy_gpus(), dispatcher_.waiting_jobs(), running_jobs_});
  refuse_endless_wait();
}

/// Background jobs run until the others end, so once they alone run and nothing can change that, nobody ends.
void Supervisor::refuse_endless_wait() const {
  if (running_endless_ < running_jobs_ || next_submission_ < scenario_.jobs.size() ||
      policy_alarm_ != Time::never())
    return;
  throw stalemate(now_, describe_queue());
}

Time Supervisor::remaining_work(JobId job) {
  const Job& described = scenario_.jobs[job];
  const Started* started = started_[job].get();
  const bool running = stages_[job] == Stage::running;
  if (described.recipe)
    return described.recipe->ideal_time(described.iterations - (running
                                                                    ? started->training->ledger.finished(now_)
                                                                    : records_[job].iterations));
  if (is_endless(described)) return Time::never();

  const Time left = described.duration - (started ? started->elapsed : Time());
  return running ? left - std::max(now_ - started->working_since, Time()) : left;
}

void Supervisor::start(JobId job, const Allocation& allocation) {
  JobRecord& record = records_[job];
  const Time overhead = record.started ? scenario_.settings.dispatch.restart_overhead : Time();
  if (!std::exchange(record.started, true)) record.start = now_;
  record.allocation = allocation;
  stages_[job] = Stage::running;
  if (!started_[job]) started_[job] = std::make_unique<Started>();
  Started& started = *started_[job];
  started.since = now_;
  started.working_since = now_ + overhead;
  ++running_jobs_;
  if (is_endless(scenario_.jobs[job])) ++running_endless_;
  for (Observer* observer : supervision_.observers) observer->job_started(job, now_, allocation);

  if (scenario_.jobs[job].recipe) return launch(job, started);
  if (const Time left = remaining_work(job); left != Time::never())
    alarms_.set({started.working_since + left, job});
}

void Supervisor::launch(JobId job, Started& started) {
  const Job& described = scenario_.jobs[job];
  const Settings& settings = scenario_.settings;
  JobRecord& record = records_[job];
  const JobId draws_as = supervision_.solo ? supervision_.solo->first : job;
  Deployment deployment = described.recipe->deploy(
      record.allocation, {settings, draws_as, described.iterations, started.working_since,
                          supervision_.wants_computing, supervision_.wants_spans});
  const auto ranks = static_cast<uint32_t>(deployment.processes.size());
  started.training = std::make_unique<Training>(Training{
      ranks, planner_.acquire(draws_as, deployment.communicators, wanted_algorithm(described, settings)),
      Ledger(job, ranks, record, supervision_.observers, now_)});
  const JobPlans& plans = started.training->plans;
  record.algorithm = plans.algorithm;
  outbox_.launch_job({attempt_of(job), draws_as, started.working_since, record.iterations,
                      described.iterations, std::move(deployment.processes), plans.communicators});
  if (fast_forward_)
    fast_forward_->add(job, described.iterations, started.training->ledger,
                       exposure_of(*described.recipe, plans, scenario_), started.working_since, now_);
}

void Supervisor::iteration_done(Attempt attempt, IterationRecord&& record, Time now) {
  if (!is_current(attempt)) return;
  now_ = now;
  const WholeIteration* whole = started_[attempt.job]->training->ledger.add(std::move(record), now);
  if (whole == nullptr) return;
  if (whole->iteration + 1 == scenario_.jobs[attempt.job].iterations)
    alarms_.set({std::max(whole->end, now), attempt.job});
  else if (fast_forward_)
    fast_forward_->note_iteration(attempt.job, *whole, now);
  announce_alarm();
}

void Supervisor::stop(JobId job) {
  Started& started = *started_[job];
  records_[job].held += now_ - started.since;
  if (is_endless(scenario_.jobs[job])) --running_endless_;
  if (started.training) {
    if (fast_forward_) fast_forward_->remove(job, now_);
    started.training->ledger.close(now_);
    planner_.release(started.training->plans);
    outbox_.stop_job(job);
    started.training.reset();
  } else {
    started.elapsed += std::max(now_ - started.working_since, Time());
  }
  alarms_.cancel(job);
  --running_jobs_;
}

void Supervisor::finish(JobId job) {
  if (!supervision_.solo) dispatcher_.finish(job, now_);
  conclude(job);
  if (scenario_.jobs[job].background || --foreground_left_ > 0) return want_decision();
  for (JobId other = 0; other < next_submission_; ++other)
    if (records_[other].started && stages_[other] != Stage::finished) conclude(other);
  for (Observer* observer : supervision_.observers) observer->cluster_changed({now_});
}

void Supervisor::conclude(JobId job) {
  const Job& described = scenario_.jobs[job];
  const bool was_running = stages_[job] == Stage::running;
  if (was_running) stop(job);

  stages_[job] = Stage::finished;
  started_[job].reset();
  ++jobs_finished_;
  finished_work_ += work_of(described, described.iterations);

  JobRecord& record = records_[job];
  record.finish = now_;
  if (described.recipe) {
    // Waiting for the job's slowest process, for a restart or in the queue belongs to no iteration.
    const Time more_idle = now_ - record.start - record.figures.compute - record.figures.idle;
    record.figures.idle += more_idle;
    record.figures.idle_without_updates = std::max(record.figures.idle_without_updates + more_idle, Time());
  }
  if (!described.recipe || !was_running) job_closed(job, 0);
}

void Supervisor::job_closed(JobId job, uint64_t packets) {
  const NetworkSettings& network = scenario_.settings.network;
  if (network.model != NetworkModel::ideal) records_[job].bytes_sent += __uint128_t{packets} * network.mtu;
  if (stages_[job] != Stage::finished) return;
  for (Observer* observer : supervision_.observers) observer->job_finished(job, records_[job]);
}

void Supervisor::hold(JobId job, std::optional<uint64_t> iteration) {
  outbox_.hold(attempt_of(job), started_[job]->training->ranks, iteration);
}

void Supervisor::resume(JobId job, uint64_t skipped, Time delay) {
  const Training& training = *started_[job]->training;
  outbox_.wake(attempt_of(job), training.ranks, skipped, training.ledger.whole_iterations(), delay);
}

void Supervisor::set_alarm(JobId job, Time at) {
  if (!is_endless(scenario_.jobs[job])) alarms_.set({at, job, true});
}

double Supervisor::share_done() const {
  double done = finished_work_;
  for (const JobId job : training_jobs()) done += work_of(scenario_.jobs[job], records_[job].iterations);
  return work_ > 0 ? done / work_ : 1;
}

std::vector<JobId> Supervisor::training_jobs() const {
  std::vector<JobId> jobs;
  for (JobId job = 0; job < stages_.size(); ++job)
    if (stages_[job] == Stage::running && scenario_.jobs[job].recipe) jobs.push_back(job);
  return jobs;
}

std::vector<std::string> Supervisor::describe_queue() const {
  std::vector<std::string> lines;
  for (JobId job = 0; job < next_submission_; ++job)
    if (stages_[job] == Stage::running && is_endless(scenario_.jobs[job]))
      lines.push_back(
          fmt::format("{} holds {} GPUs in the background, and waits for the other jobs to end; give it a "
                      "length, or leave them room",
                      describe_job(scenario_, job), scenario_.jobs[job].gpus));
  for (JobId job = 0; job < next_submission_; ++job)
    if (stages_[job] == Stage::waiting)
      lines.push_back(
          fmt::format("{} waits for {} GPUs", describe_job(scenario_, job), scenario_.jobs[job].gpus));
  return lines;
}

}  // namespace trainyard
