#include "lifecycle/supervisor.hpp"

#include <algorithm>
#include <utility>

#include "core/causality.hpp"
#include "lifecycle/stalemate.hpp"

namespace trainyard {

Supervisor::Supervisor(const Scenario& scenario, JobTable& jobs, Launcher& launcher, Trainers& trainers,
                       Observer* observer)
    : scenario_(scenario),
      jobs_(jobs),
      launcher_(launcher),
      trainers_(trainers),
      observer_(observer),
      dispatcher_(scenario, [this](JobId job, Time) { return remaining_work(job); }),
      places_(scenario.jobs.size()) {}

Time Supervisor::next_submission() const {
  return submitted_ < scenario_.jobs.size() ? scenario_.jobs[submitted_].submit : Time::never();
}

Time Supervisor::next_time() const {
  return after_stops_ ? now_ : std::min({next_finish(), next_submission(), next_decision_});
}

bool Supervisor::reads_progress() const {
  return !after_stops_ && next_decision_ < std::min(next_finish(), next_submission()) &&
         dispatcher_.may_preempt();
}

bool Supervisor::acts_on_finishes() const {
  return dispatcher_.waiting_jobs() > 0 || jobs_.running_in_background() > 0;
}

// With nobody waiting, a decision changes nothing, though it may ask for a later one.
Time Supervisor::next_action() const {
  return after_stops_ || acts_on_finishes() ? next_time() : next_submission();
}

void Supervisor::step() {
  if (after_stops_) return carry_out(*std::exchange(after_stops_, std::nullopt));
  now_ = next_time();
  if (next_finish() == now_) return finish(finishes_.top().job);
  if (next_submission() == now_) return submit_due_jobs();
  stop_first(dispatcher_.decide(now_));
}

void Supervisor::departed(const Departure& departure) {
  if (departure.at < now_) throw CausalityError("the end of a job", now_ - departure.at);
  jobs_.enter(departure);
  launcher_.count(departure);
  if (departure.finished)
    finishes_.push({departure.at, departure.job});
  else
    --departures_awaited_;
}

void Supervisor::finish(JobId job) {
  finishes_.erase(job);
  dispatcher_.finish(job, now_);
  launcher_.release(job);
  jobs_.finish(job, now_);
  next_decision_ = now_;
  if (!jobs_.all_finished()) return;
  Decision the_end;
  for (JobId other = 0; other < submitted_; ++other)
    if (jobs_.record(other).started && jobs_.stage(other) != JobTable::Stage::finished)
      the_end.preempted.push_back(other);
  stop_first(std::move(the_end));
}

void Supervisor::submit_due_jobs() {
  for (; next_submission() <= now_; ++submitted_) {
    if (scenario_.jobs[submitted_].rejected) continue;
    dispatcher_.submit(submitted_, now_);
    jobs_.submit(submitted_, now_);
    next_decision_ = now_;
  }
  refuse_endless_wait();
}

/// The jobs that take over links and iterations must know what the stopped ones have left behind.
void Supervisor::stop_first(Decision decision) {
  std::vector<JobId> training;
  for (const JobId job : decision.preempted) {
    const bool has_departed = places_.has(job) || jobs_.stage(job) != JobTable::Stage::running;
    if (scenario_.jobs[job].recipe && !has_departed) training.push_back(job);
    finishes_.erase(job);
    launcher_.release(job);
  }
  if (training.empty()) return carry_out(decision);
  departures_awaited_ = training.size();
  after_stops_ = std::move(decision);
  trainers_.stop(training, now_);
}

void Supervisor::carry_out(const Decision& decision) {
  if (jobs_.all_finished()) {
    for (const JobId job : decision.preempted) jobs_.finish(job, now_);
    if (observer_ != nullptr) observer_->cluster_changed({now_});
    return;
  }
  for (const JobId job : decision.preempted) jobs_.preempt(job, now_);
  for (const Decision::Start& started : decision.started) start(started.job, started.allocation);
  next_decision_ = dispatcher_.next_decision();
  peak_waiting_jobs_ = std::max<uint64_t>(peak_waiting_jobs_, dispatcher_.waiting_jobs());
  if (observer_ != nullptr)
    observer_->cluster_changed(
        {now_, dispatcher_.busy_gpus(), dispatcher_.waiting_jobs(), jobs_.running_jobs()});
  refuse_endless_wait();
}

void Supervisor::start(JobId job, const Allocation& allocation) {
  const Time begin = jobs_.start(job, allocation, now_);
  if (scenario_.jobs[job].recipe) {
    Launch launch = launcher_.prepare(job, job, jobs_.record(job), begin);
    jobs_.record(job).algorithm = launch.algorithm;
    trainers_.launch(std::move(launch), now_);
  } else if (const Time left = jobs_.time_left(job, now_); left != Time::never()) {
    finishes_.push({begin + left, job});
  }
}

/// Background jobs run until the others end, so once they alone run and nothing can change that, nobody ends.
void Supervisor::refuse_endless_wait() const {
  if (jobs_.only_endless_jobs_run() && std::min(next_submission(), next_decision_) == Time::never())
    throw stalemate(now_, jobs_.describe_queue());
}

Time Supervisor::remaining_work(JobId job) const {
  const Job& described = scenario_.jobs[job];
  if (!described.recipe) return jobs_.time_left(job, now_);
  const bool running = jobs_.stage(job) == JobTable::Stage::running;
  return described.recipe->ideal_time(
      described.iterations - (running ? trainers_.iterations_done(job, now_) : jobs_.record(job).iterations));
}

}  // namespace trainyard
