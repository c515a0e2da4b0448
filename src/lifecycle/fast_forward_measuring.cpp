// The part of FastForward that watches a group, and decides when it has seen enough.

#include <algorithm>

#include "lifecycle/fast_forward.hpp"

namespace trainyard {
namespace {

/// After a change, the iteration under way is of neither regime, and the next one lets queues settle.
constexpr uint32_t warm_up_iterations = 2;

/// Once a neighbour has done this many iterations, a slower job's ends are not waited for: it is enough that
/// it has been under way for some times its computing, and so is on the network.
constexpr uint64_t longest_warm_up = 8;
constexpr int64_t warm_up_computings = 3;

/// Once this share of the time until a member's end has gone on measuring, twice the error is accepted, and
/// soon after it any: more measuring buys ever less, and ever fewer iterations are left to be wrong about.
constexpr double patience = 0.3;

/// A shorter sleep is not worth the warm-up after it.
constexpr uint64_t least_skipped = 2;

/// Unless it takes a member to its end, a sleep must be this many times as long as the measuring before it.
constexpr double least_gain = 300;

/// The iterations in which a crowd recovers from a sleep, in a run of a few jobs. One of hundreds needs none.
constexpr double recovery_iterations = 12;

/// A rough forecast must do for a job only once a neighbour has been measured for this many iterations.
constexpr uint64_t outpaced = 50;

/// Jobs that have kept exactly one period for this many iterations are locked in it.
constexpr uint64_t locked_iterations = 16;

/// Periods within this factor of each other count as locked in step.
constexpr double in_step = 1.01;

}  // namespace

void FastForward::measure(Sleeper& sleeper, const WholeIteration& whole, Time now) {
  Group& group = *sleeper.group;
  ++sleeper.awake_iterations;
  if (!group.measuring) {
    if (!is_warm(group, sleeper.awake_iterations >= longest_warm_up, now)) return;
    begin_measuring(group, now);
  }
  sleeper.pace->add(whole);
  // What came before a lock will not come again, so it is forgotten.
  if (has_locked(group, *sleeper.pace)) return begin_measuring(group, now);
  // Asking takes a step for each member, so a large group is asked a few times a round.
  if (++group.unexamined <= group.members.size() / 4) return;
  group.unexamined = 0;
  if (may_sleep(group, now)) hold(group);
}

bool FastForward::is_warm(const Group& group, bool impatient, Time now) {
  return std::all_of(group.members.begin(), group.members.end(), [&](const Sleeper* member) {
    const Time under_way = now - std::max(member->present_since, group.awake_since);
    return member->awake_iterations >= warm_up_iterations ||
           (impatient && member->state == State::awake &&
            under_way > member->exposure.computing * warm_up_computings);
  });
}

void FastForward::begin_measuring(Group& group, Time now) {
  group.measuring = true;
  for (Sleeper* member : group.members) member->pace.emplace(now, group.members.size() > 1, member->exposure);
}

/// Without jitter, jobs may drift against each other for hundreds of iterations, and then all fall into one
/// period for good. True as `pace` first shows that.
bool FastForward::has_locked(const Group& group, const Pace& pace) {
  if (pace.steady_iterations() != locked_iterations || pace.iterations() == locked_iterations) return false;
  return std::all_of(group.members.begin(), group.members.end(), [&](const Sleeper* member) {
    return member->pace->steady_iterations() >= locked_iterations / 2 && member->pace->is_level_with(pace);
  });
}

/// The last iteration is always simulated, so that a job ends as any other. The rhythm that its neighbours
/// then fall into can depend on their phases as it leaves, so those first get some iterations to recover from
/// the sleep.
uint64_t FastForward::end_of_skipping(const Sleeper& sleeper) const {
  const bool leaves_a_crowd = sleeper.group->members.size() > 2;
  const auto recovery =
      static_cast<uint64_t>(recovery_iterations * tolerance_.unseen_drift * tolerance_.unseen_drift);
  return sleeper.iterations - 1 - (leaves_a_crowd ? std::min(recovery, sleeper.iterations / 50) : 0);
}

/// Also gives each member its forecast.
bool FastForward::may_sleep(const Group& group, Time now) const {
  Time to_first_end = Time::never();
  bool any_rough = false;
  uint64_t most_measured = 0;
  for (Sleeper* member : group.members) {
    const std::optional<Forecast> forecast = member->pace->forecast(member->iterations, tolerance_, now);
    const uint64_t first = member->ledger->first_unbegun();
    if (!forecast || first + least_skipped > end_of_skipping(*member)) return false;
    to_first_end = std::min(to_first_end, forecast->period * (end_of_skipping(*member) - first));
    any_rough |= forecast->rough;
    most_measured = std::max(most_measured, member->pace->iterations());
  }
  if (any_rough && most_measured < outpaced) return false;

  const Time awake = now - group.awake_since;
  // A sleep that is shorter than the measuring before it saves too little to be worth a larger error.
  const double spent = awake > to_first_end ? 0 : awake.in_ps() / (awake + to_first_end).in_ps() / patience;
  const double squared = spent * spent;
  const Tolerance eased{tolerance_.error * (1 + squared * squared * squared * squared),
                        tolerance_.unseen_drift};
  const double wanted = std::min(to_first_end.in_ps(), awake.in_ps() * least_gain);
  for (Sleeper* member : group.members) {
    member->forecast = *member->pace->forecast(member->iterations, eased, now);
    if (member->forecast.reach * member->forecast.period.in_ps() < wanted) return false;
  }
  return true;
}

/// Jobs with nearly one period are often locked in step, and how well they overlap depends on their phases.
/// Giving them their mean period, where that is within their own measurements' spread, keeps those through
/// the sleep.
void FastForward::keep_in_step(std::vector<Sleeper*> members) {
  std::erase_if(members, [](const Sleeper* member) { return member->forecast.rough; });
  std::stable_sort(members.begin(), members.end(),
                   [](const Sleeper* a, const Sleeper* b) { return a->stretch.period < b->stretch.period; });
  for (auto first = members.begin(); first != members.end();) {
    const Time longest = (*first)->stretch.period.scaled(in_step);
    Time sum;
    auto end = first;
    for (; end != members.end() && (end == first || (*end)->stretch.period <= longest); ++end)
      sum += (*end)->stretch.period;
    for (const Time mean = sum / (end - first); first != end; ++first) {
      Time& period = (*first)->stretch.period;
      if (std::max(period - mean, mean - period) <= (*first)->pace->spread() * 3) period = mean;
    }
  }
}

}  // namespace trainyard
