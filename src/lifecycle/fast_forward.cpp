#include "lifecycle/fast_forward.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

namespace trainyard {

namespace {

/// Errors average out over jobs, so a run of many allows each more. In a run of a few, one change of rhythm
/// shows in the mean, so contending jobs are watched for hundreds of iterations.
Tolerance tolerance_for(size_t jobs) {
  const double error = std::clamp(0.001 * std::sqrt(static_cast<double>(jobs)), 0.003, 0.015);
  return {error, 0.003 / error};
}

}  // namespace

double iterations_to_simulate(const Scenario& scenario) {
  const TrainingSettings& training = scenario.settings.training;
  if (!training.fast_forward) return static_cast<double>(Job::endless);
  if (training.predicts()) return 0;
  const bool are_apart = scenario.jobs.size() == 1 || (scenario.settings.dispatch.placement == "packed" &&
                                                       scenario.jobs.front().pinned.empty());
  return are_apart ? 20 : 250;
}

FastForward::FastForward(size_t jobs) : tolerance_(tolerance_for(jobs)) {}

void FastForward::add(JobId job, uint64_t iterations, SleepControls& controls, Ledger& ledger,
                      Exposure exposure, Time begin, Time now) {
  Sleeper& sleeper =
      sleepers_[job] = {job, iterations, &controls, &ledger, std::move(exposure), nullptr, begin};
  for (const LinkId link : sleeper.exposure.links) users_[link].push_back(&sleeper);
  start_afresh(reachable_from(sleeper), now);
}

void FastForward::remove(JobId job, Time now) {
  Sleeper& leaving = sleepers_.at(job);
  wake(leaving, now);
  forget_links(leaving);
  const std::shared_ptr<Group> former = leaving.group;
  for (Sleeper* member : former->members)
    if (member != &leaving && member->group == former) start_afresh(reachable_from(*member), now);
  sleepers_.erase(job);
}

void FastForward::take_over(FastForward& other, JobId job) {
  Sleeper& moved = sleepers_.insert(other.sleepers_.extract(job)).position->second;
  other.forget_links(moved);
  for (const LinkId link : moved.exposure.links) users_[link].push_back(&moved);
}

void FastForward::forget_links(Sleeper& sleeper) {
  for (const LinkId link : sleeper.exposure.links) {
    const auto users = users_.find(link);
    std::erase(users->second, &sleeper);
    if (users->second.empty()) users_.erase(users);
  }
}

std::vector<FastForward::Sleeper*> FastForward::reachable_from(Sleeper& start) {
  std::vector<Sleeper*> found = {&start};
  std::set<JobId> jobs = {start.job};
  std::set<LinkId> links;
  for (size_t next = 0; next < found.size(); ++next)
    for (const LinkId link : found[next]->exposure.links)
      if (links.insert(link).second)
        for (Sleeper* user : users_[link])
          if (jobs.insert(user->job).second) found.push_back(user);
  std::sort(found.begin(), found.end(), [](const Sleeper* a, const Sleeper* b) { return a->job < b->job; });
  return found;
}

void FastForward::start_afresh(std::vector<Sleeper*> members, Time now) {
  const auto group = std::make_shared<Group>(Group{std::move(members), now});
  for (Sleeper* member : group->members) {
    wake(*member, now);
    member->group = group;
    member->awake_iterations = 0;
    member->pace.reset();
  }
}

void FastForward::wake(Sleeper& sleeper, Time now) {
  if (sleeper.state == State::told_to_hold) {
    const bool some_held = sleeper.ledger->first_unbegun() > sleeper.stretch.first;
    sleeper.state = some_held ? State::waking : State::awake;
    if (!some_held) sleeper.controls->hold(std::nullopt);
  } else if (sleeper.state == State::asleep) {
    resume(sleeper, now);
  }
}

void FastForward::resume(Sleeper& sleeper, Time now) {
  SkippedStretch& stretch = sleeper.stretch;
  const Time slept = now - sleeper.first_held;
  // The iteration under way is credited whole, so that the job keeps its phase. A rough period would keep it
  // away for too long: that job drops the iteration instead, having finished one early as the others went to
  // sleep.
  const Time credited = sleeper.forecast.rough ? slept : slept - sleeper.lag + stretch.period - Time::ps(1);
  if (now < sleeper.alarm())
    stretch.count = static_cast<uint64_t>(std::max(credited, Time()).ticks() / stretch.period.ticks());
  const Time delay = std::max(sleeper.lag + stretch.period * stretch.count, slept);
  sleeper.ledger->resume_after(stretch);
  if (sleeper.forecast.rough || sleeper.lag > Time()) sleeper.ledger->account_for(delay, stretch);
  sleeper.controls->resume(stretch.count, delay);
  sleeper.present_since = sleeper.first_held + delay;
  sleeper.state = State::awake;
}

void FastForward::note_iteration(JobId job, const WholeIteration& whole, Time now) {
  Sleeper& sleeper = sleepers_.at(job);
  if (sleeper.state == State::awake)
    measure(sleeper, whole, now);
  else if (whole.iteration + 1 == sleeper.stretch.first)
    fall_asleep(sleeper, whole, now);
}

void FastForward::hold(const Group& group) {
  for (Sleeper* member : group.members) {
    const uint64_t first = member->ledger->first_unbegun();
    const auto most = static_cast<double>(end_of_skipping(*member) - first);
    member->stretch = {.first = first,
                       .count = static_cast<uint64_t>(std::min(most, std::ceil(member->forecast.reach))),
                       .period = member->forecast.period};
    if (!member->forecast.rough) member->stretch.figures = member->pace->mean_figures();
    member->state = State::told_to_hold;
    member->controls->hold(first);
  }
  keep_in_step(group.members);
  // The dispatcher relies on this bound, which only a rough forecast could break.
  for (Sleeper* member : group.members)
    member->stretch.period = std::max(member->stretch.period, member->exposure.least_period);
}

void FastForward::fall_asleep(Sleeper& sleeper, const WholeIteration& whole, Time now) {
  const bool woken = std::exchange(sleeper.state, State::asleep) == State::waking;
  const bool rough = sleeper.forecast.rough;
  const bool gained = !woken && !rough && sleeper.group->members.size() > 1;
  sleeper.lag = gained ? std::max(sleeper.pace->expected_end(whole.iteration) - whole.end, Time()) : Time();
  sleeper.first_held = whole.first_report;
  sleeper.stretch.begin = whole.end + sleeper.lag;
  if (rough) sleeper.stretch.figures = whole.figures;
  if (woken) return resume(sleeper, now);
  sleeper.ledger->skip(sleeper.stretch);
  sleeper.controls->set_alarm(std::max(sleeper.alarm(), now));
}

void FastForward::alarm(JobId job, Time now) {
  const auto found = sleepers_.find(job);
  if (found == sleepers_.end() || found->second.state != State::asleep || found->second.alarm() > now) return;
  start_afresh(found->second.group->members, now);
}

}  // namespace trainyard
