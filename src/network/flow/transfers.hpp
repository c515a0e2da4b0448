#pragma once

#include <algorithm>
#include <limits>
#include <span>
#include <vector>

#include "core/pool.hpp"
#include "network/flow/agenda.hpp"
#include "network/flow/fitting_queue.hpp"
#include "network/flow/rounds.hpp"
#include "network/flow/work_list.hpp"

namespace trainyard::flow {

/// Moves host-based collectives share by share, each as a fluid that goes at a window per round trip, queues
/// included. That holds for shares of a window or more, and its cost does not grow with them. All have one
/// priority.
class Transfers {
 public:
  Transfers(size_t links, uint32_t slots) : links_(links), slots_(slots) {}

  /// `at` may be in the past, if the collective's links have been idle since.
  Ticket open(Time at, uint32_t stream, const LanePlan& plan, uint64_t elements);

  /// It must have been run up to `at`. Appends the members that need nothing more.
  void start(Time at, Ticket ticket, Members members, std::vector<End>& ends);

  /// Abandons a collective at `now`, up to which it has been run.
  Progress cancel(Time now, Ticket ticket);

  /// Handles everything up to `now`, and appends the members whose last packets are then on their way.
  void run(Time now, std::vector<End>& ends);

  /// A time after `now`, up to which it has been run, before which the collective has no end to report.
  Time earliest_end(Ticket ticket, Time now);

 private:
  static constexpr uint32_t none = UINT32_MAX;

  struct Collective {
    Rounds rounds;
    std::vector<uint32_t> flows;  ///< By lane; `none` while it has nothing to send.
  };
  /// A lane that is sending. Its times count from `epoch_`.
  struct Flow {
    const LanePlan::Lane* way = nullptr;
    double window = 0;
    double least_round_trip = 0;  ///< Below this, its slowest link sets its pace.
    double tolerance = 0;         ///< Of its pace, as a share.
    double round_trip = 0;        ///< Queues included.
    double pace = 0;              ///< Time per packet, as `due` assumes.
    double due = 0;               ///< When its oldest share is through.
    double held_until = 0;        ///< Its latest share cannot leave before this.
    Ticket ticket = 0;
    uint32_t lane = 0;
    std::vector<LinkId> shared_links;  ///< Those on which it has had company.

    double fitting_pace() const { return std::max(least_round_trip, round_trip) / window; }

    /// A signal, which is a lone packet, meets the queues that it finds, and adds nothing to them.
    std::span<const LanePlan::Hop> loaded_hops() const {
      return {way->hops.data(), way->channel->share.numerator == 0 ? 0 : way->hops.size()};
    }
  };
  struct Need {
    double packets = 0;
    double slowest_lane = 0;
  };
  struct Use {
    uint32_t flow = 0;
    float share = 1;  ///< Of the flow's packets.
    double busy = 0;  ///< The port's time for a window of the flow.
  };
  struct Port {
    std::vector<Use> uses;
    bool is_shared = false;  ///< Or has been, since it was last idle; all its users know.
    double queue = 0;  ///< As a delay. A port with one user has none: that user's least pace sees to it.
  };

  double offset(Time time) const { return (time - epoch_).in_ps(); }
  double packets_left(const Collective& collective, uint32_t lane, double now) const;
  void release(double now, Ticket ticket, uint32_t lane, double delay);
  void join(uint32_t index, const LanePlan::Hop& hop);
  void finish_share(uint32_t index, std::vector<End>& ends);
  void stop(uint32_t index);
  double fitting_queue_of(const Port& port);
  void fit_queue(LinkId link);
  void settle(double now);

  size_t links_;
  double slots_;
  Time epoch_;
  Pool<Collective> collectives_;
  Pool<Flow> flows_;
  Agenda<double> agenda_{std::numeric_limits<double>::infinity()};  ///< By flow.
  std::vector<Port> ports_;                                         ///< By link.
  WorkList unsettled_;                                              ///< The links whose queue may not fit.
  WorkList touched_;  ///< The flows whose pace may have changed.
  std::vector<Response> responses_;
  std::vector<Need> needs_;  ///< By member.
};

}  // namespace trainyard::flow
