#pragma once

#include <algorithm>
#include <set>
#include <span>
#include <vector>

#include "core/draws.hpp"
#include "network/fabric.hpp"
#include "network/packet/adder.hpp"
#include "network/packet/batch.hpp"
#include "network/packet/calendar.hpp"
#include "network/packet/port.hpp"
#include "network/packet/session.hpp"
#include "network/packet/step_numbers.hpp"
#include "network/packet/thread_group.hpp"
#include "network/port_counts.hpp"

namespace trainyard::packet {

/// `tick` after the epoch has moved on by `shift`. Times before the epoch no longer matter.
constexpr Tick rebased(Tick tick, Tick shift) {
  return std::max<Tick>(tick - shift, 0);
}

/// What a run's ports must be able to do. The hot path is compiled for each, so a run pays only for what it
/// uses.
enum class PortKind : uint8_t {
  plain,   ///< One priority and no loss.
  lossy,   ///< One priority.
  queued,  ///< Priorities, and perhaps loss.
};

/// One shard's ports, steps and calendars: everything that moves packets, and nothing of why they are sent.
/// Within a window, what happens at workers and what happens in switches do not touch, so each has a
/// calendar.
class Wires {
 public:
  Wires(const Settings& settings, const Topology& topology, const Partition& partition, uint32_t shard,
        bool priorities, std::shared_ptr<ThreadGroup> group);

  // Wiring

  uint32_t shard() const { return shard_; }
  uint32_t shard_of_worker(WorkerId worker) const { return partition_.shard_of_worker(worker); }
  uint32_t shard_of_link(LinkId link) const { return partition_.shard_of_rack(topology_.links()[link].rack); }
  ThreadGroup& group() const { return *group_; }
  /// The shard that leads `shard`'s group.
  uint32_t leader_of(uint32_t shard) const {
    return group_->leaders.empty() ? shard : group_->leaders[shard];
  }
  const Topology& topology() const { return topology_; }
  PortKind port_kind() const { return port_kind_; }
  uint32_t slots() const { return slots_; }

  /// Whether packets are sent again after a timeout.
  bool repeats() const { return timeout_ > 0; }

  /// An exit through the port of `link`, one of this shard's, to a step in `shard`.
  Exit exit_to(LinkId link, StepId next, uint32_t shard);

  /// Returns the first of `count` new steps, which forward through no exit.
  StepId open_steps(size_t count);
  void close_steps(StepId first, size_t count);
  Step& step(StepId id) { return steps_[id]; }

  /// What other shards send to `step` are parts of `join`; or, if that is null, plain events.
  void set_join(StepId step, Join* join) { destinations_[step].join = join; }

  /// Every step that has events is put at a worker, or through `lanes` in a switch.
  void put_at_worker(StepId step, WorkerId worker);
  Lanes& lanes() { return lanes_; }

  /// A worker sends through `exit`.
  void add_worker_exit(const Exit& exit);

  /// From now on, a worker's events may come from elsewhere than its own link.
  void expect_streams() { workers_hear_in_order_ = false; }

  // Sending

  /// Hands `packet` to the exit's port at `now`.
  void send(const Exit& exit, Tick now, Packet packet);

  /// Schedules an event for a later window.
  void schedule_at_worker(Tick at, StepId step, Packet packet) { at_workers_.schedule(at, step, packet); }

  /// Starts the timer of a packet that has been sent `tries` times. Its event carries `tries` as its
  /// priority.
  void start_timer(Tick now, StepId step, Packet packet, uint32_t tries, const Exit& exit);

  /// All the data of a member's oldest unreported collective is there `at`.
  void report(Tick at, CommunicatorId id, MemberId member);

  /// A switch has accepted the first copy of a packet. Counted only where there are repeats.
  void count_accepted() { ++accepted_; }

  // Windows

  /// Takes in what another shard sent in the previous window.
  void receive(std::span<const Crossing> crossings);

  /// The ticks by which the epoch must move before `window` can begin; mostly 0.
  Tick epoch_shift(Window window) const;

  /// Begins `window` and returns the number of its events. What it sends goes to `outgoing`, by shard, and to
  /// `arrivals`.
  size_t begin_window(Window window, std::span<Batch> outgoing, std::vector<Arrival>& arrivals);

  /// Handles the events at workers before `at`, which are all that a start or a new priority can affect.
  void run_workers_until(Tick at) { run_at_workers(at_workers_.take_before(at)); }

  /// Handles all events before `at`. Call it before a session goes.
  void run_all_until(Tick at);

  /// Ends the window, and returns the next in which this shard, or one that it has sent to, may have work.
  /// With `may_leave_some`, work that nothing outside the shard waits for can be left to `begin_leftovers`
  /// and `finish_leftovers`, which do about half each.
  Window end_window(bool may_leave_some);

  void begin_leftovers();
  void finish_leftovers();

  Tick tick_of(Time time) const { return static_cast<Tick>((time - epoch_time_).ticks()); }

  /// The counts of this shard's ports.
  ShardCounts counts() const;

 private:
  struct PortExtras {
    PortQueue queue;
    LinkId link = 0;
    uint64_t next_loss = UINT64_MAX;  ///< The count of packets at which the link next loses one.
    bool listed = false;              ///< In `backlogged_`.
    uint64_t drops = 0;
    uint64_t repeats = 0;
    Time busy_until;  ///< Before the present epoch.
  };

  /// Where a step's packets from other shards go.
  struct Destination {
    Join* join = nullptr;
    Calendar* calendar = nullptr;
  };

  std::span<const Event> unawaited_among(std::span<const Event> events) const;
  void run_at_workers(std::span<const Event> events);
  void run_in_switches(std::span<const Event> events);
  template <PortKind kind>
  void run_at_workers(std::span<const Event> events);
  template <PortKind kind>
  void run_in_switches(std::span<const Event> events);
  template <PortKind kind>
  void send_through(const Exit& exit, Tick now, const Packet& packet);
  void deliver(const Exit& exit, Tick arrival, const Packet& packet);
  void deliver_otherwise(const Exit& exit, Tick arrival, Packet packet);

  void settle_joins();
  void schedule_sums(std::span<const Part> sums);

  [[gnu::always_inline]] void cross(uint32_t shard, Tick at, StepId step, const Packet& packet) {
    outgoing_[shard].add(at, step, packet);
    earliest_crossing_ = std::min(earliest_crossing_, at);
  }

  void enqueue(const Exit& exit, Tick now, Packet packet);
  void drain(uint32_t index, Tick until);
  Tick drain_all(Tick until);
  bool refuses(uint32_t index, Tick backlog);
  bool loses(uint32_t index, Packet packet);
  void draw_next_loss(uint32_t index);
  Window epoch_of(Window window) const { return window & ~(epoch_windows_ - 1); }
  void move_epoch(Window window);
  void recycle_steps();

  Calendar in_switches_;
  Calendar at_workers_;
  Adder adder_;
  std::vector<Step> steps_;
  std::vector<Destination> destinations_;  ///< By step.
  StepNumbers step_numbers_;
  Lanes lanes_;
  std::set<Port::Timing> timings_;
  std::vector<Port> ports_;  ///< By rising link.
  std::vector<PortExtras> extras_;
  std::vector<uint32_t> backlogged_;

  const Topology& topology_;
  const Partition& partition_;
  std::shared_ptr<ThreadGroup> group_;
  uint32_t shard_;
  PortKind port_kind_ = PortKind::plain;
  uint32_t slots_;
  Tick width_;
  bool workers_hear_in_order_;        ///< Each card's events are results, which its link has put in order.
  bool workers_send_locally_ = true;  ///< What a worker sends has its next event in this shard.

  int64_t buffer_packets_ = 0;  ///< 0 for no limit.
  double loss_probability_;
  Draws loss_draws_;
  Tick timeout_ = 0;
  Tick longest_wait_ = 0;
  uint64_t accepted_ = 0;

  Window epoch_windows_;
  Window epoch_ = 0;
  Time epoch_time_;
  Window window_ = 0;
  Tick window_start_ = 0;
  Tick earliest_crossing_ = 0;
  std::span<const Event> left_in_switches_;
  std::span<const Event> left_at_workers_;
  std::span<Batch> outgoing_;
  std::vector<Arrival>* arrivals_ = nullptr;
};

}  // namespace trainyard::packet
