#pragma once

#include <map>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "lifecycle/exposure.hpp"
#include "lifecycle/pace.hpp"
#include "lifecycle/sleep_controls.hpp"

namespace trainyard {

/// About how many of a long job's iterations a run simulates. That is all of them without fast-forward.
double iterations_to_simulate(const Scenario& scenario);

/// Lets jobs that are connected through shared links sleep through iterations together, once each has a
/// steady pace. A job that joins or leaves them wakes them all.
class FastForward {
 public:
  /// `jobs` is their number in the whole run.
  explicit FastForward(size_t jobs);

  /// The job computes from `begin` on. `controls` and `ledger` must stay until it is removed.
  void add(JobId job, uint64_t iterations, SleepControls& controls, Ledger& ledger, Exposure exposure,
           Time begin, Time now);

  /// Call before the job's ledger closes.
  void remove(JobId job, Time now);

  /// Moves a job here from `other`, asleep or awake. All that it shares links with must move too.
  void take_over(FastForward& other, JobId job);

  /// Call as each iteration becomes whole.
  void note_iteration(JobId job, const WholeIteration& whole, Time now);

  /// An alarm that the job no longer needs does nothing.
  void alarm(JobId job, Time now);

 private:
  struct Sleeper;

  /// The jobs that can reach each other through shared links.
  struct Group {
    std::vector<Sleeper*> members;  ///< By job number.
    Time awake_since;
    bool measuring = false;
    size_t unexamined = 0;  ///< Iterations since it was last asked whether it can sleep.
  };

  enum class State : uint8_t {
    awake,
    told_to_hold,
    waking,  ///< Woken while only some processes were held; it resumes as soon as all are.
    asleep,
  };

  struct Sleeper {
    JobId job = 0;
    uint64_t iterations = 0;
    SleepControls* controls = nullptr;
    Ledger* ledger = nullptr;
    Exposure exposure;
    std::shared_ptr<Group> group;
    Time present_since;  ///< When its processes began, or went on after a sleep.
    uint64_t awake_iterations = 0;
    std::optional<Pace> pace;

    State state = State::awake;
    Forecast forecast;
    SkippedStretch stretch;  ///< The longest that it may skip.
    Time first_held;
    Time lag;  ///< What it gained while neighbours were already held, and must give back.

    Time alarm() const { return first_held + lag + stretch.period * stretch.count; }
  };

  void forget_links(Sleeper& sleeper);
  std::vector<Sleeper*> reachable_from(Sleeper& start);
  static void start_afresh(std::vector<Sleeper*> members, Time now);
  void measure(Sleeper& sleeper, const WholeIteration& whole, Time now);
  static bool is_warm(const Group& group, bool impatient, Time now);
  static void begin_measuring(Group& group, Time now);
  static bool has_locked(const Group& group, const Pace& pace);
  uint64_t end_of_skipping(const Sleeper& sleeper) const;
  bool may_sleep(const Group& group, Time now) const;
  static void keep_in_step(std::vector<Sleeper*> members);

  void hold(const Group& group);
  static void fall_asleep(Sleeper& sleeper, const WholeIteration& whole, Time now);
  static void wake(Sleeper& sleeper, Time now);
  static void resume(Sleeper& sleeper, Time now);

  Tolerance tolerance_;
  std::map<JobId, Sleeper> sleepers_;
  std::unordered_map<LinkId, std::vector<Sleeper*>> users_;
};

}  // namespace trainyard
