#pragma once

#include <optional>
#include <vector>

#include "network/flow/lane_plan.hpp"

namespace trainyard::flow {

/// The members from `begin` to just before `end`.
struct Members {
  MemberId begin = 0;
  MemberId end = 0;
};

/// A member has all the data of a stream's collective.
struct End {
  uint32_t stream = 0;
  MemberId member = 0;
  Time at;
  bool is_last = false;  ///< Unless members drift, only the last is reported.
};

/// How far the members of a host-based collective have come, and so which shares they may send. Whatever
/// moves the shares passes a `release(lane)`, which is called for each share that becomes free to go.
class Rounds {
 public:
  struct Lane {
    uint64_t share = 0;  ///< In packets.
    uint32_t released = 0;
    uint32_t arrived = 0;
    uint32_t needed = 0;
  };

  void reset(uint32_t stream, const LanePlan& plan, uint64_t elements);

  /// When its stream gets another number.
  void set_stream(uint32_t stream) { stream_ = stream; }

  /// This and `arrive` append to `ends` if a member then has all its data.
  template <class Release>
  void start(Members members, Time at, std::vector<End>& ends, Release release) {
    const auto when = [at] { return at; };
    for (MemberId member = members.begin; member < members.end; ++member)
      advance(member, when, ends, release);
  }

  /// The oldest share under way on `lane` is wholly there, at the time that `at()` gives.
  template <class At, class Release>
  void arrive(uint32_t lane, At at, std::vector<End>& ends, Release release) {
    if (++lanes_[lane].arrived <= lanes_[lane].needed)
      advance(plan_->lanes[lane].channel->to, at, ends, release);
  }

  bool done() const { return unfinished_ == 0; }

  /// The least time until the next end that is reported, given the least that each member still needs.
  template <class Needs>
  auto least_until_end(Needs needs) const {
    std::optional<decltype(needs(0))> result;
    for (MemberId member = 0; member < members_.size(); ++member) {
      if (members_[member].awaited == 0) continue;
      const auto time = needs(member);
      if (!result || (time < *result) == plan_->members_drift) result = time;
    }
    return *result;
  }

  const LanePlan& plan() const { return *plan_; }
  const Lane& operator[](uint32_t lane) const { return lanes_[lane]; }

  /// Of all lanes and rounds.
  uint64_t packets() const { return packets_; }

 private:
  struct Member {
    uint32_t step = 0;
    uint32_t round = 0;
    uint32_t awaited = 1;  ///< Its start, or the shares of its present round; none once it has ended.
  };

  /// The member has one thing less to wait for, and begins every round that it can.
  template <class At, class Release>
  void advance(MemberId member, At at, std::vector<End>& ends, Release release) {
    Member& state = members_[member];
    --state.awaited;
    const std::vector<LanePlan::Step>& steps = plan_->steps[member];
    while (state.awaited == 0 && state.step < steps.size()) {
      const LanePlan::Step& step = steps[state.step];
      for (const uint32_t lane : step.sends) {
        if (state.round >= plan_->lanes[lane].channel->rounds) continue;
        ++lanes_[lane].released;
        release(lane);
      }
      for (const uint32_t lane : step.receives)
        if (state.round < plan_->lanes[lane].channel->rounds && ++lanes_[lane].needed > lanes_[lane].arrived)
          ++state.awaited;
      if (++state.round < step.rounds) continue;
      state.round = 0;
      ++state.step;
    }
    if (state.awaited == 0 && (--unfinished_ == 0 || plan_->members_drift))
      ends.push_back({stream_, member, at(), done()});
  }

  const LanePlan* plan_ = nullptr;
  std::vector<Lane> lanes_;
  std::vector<Member> members_;
  uint32_t stream_ = 0;
  uint32_t unfinished_ = 0;
  uint64_t packets_ = 0;
};

/// A host-based collective at one moment, on its way from one means of moving it to another.
struct Progress {
  Rounds rounds;
  std::vector<uint64_t> delivered;  ///< Packets, by lane.

  double share_done() const;
};

/// Names a collective under way, to whatever moves it.
using Ticket = uint32_t;

}  // namespace trainyard::flow
