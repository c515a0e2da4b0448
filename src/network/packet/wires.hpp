#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "core/draws.hpp"
#include "network/fabric.hpp"
#include "network/packet/adder.hpp"
#include "network/packet/batch.hpp"
#include "network/packet/calendar.hpp"
#include "network/packet/ports.hpp"
#include "network/packet/session.hpp"

namespace trainyard::packet {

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
  /// Begins at `window`. `topology` and `partition` must outlive it. Without `priorities`, ports need no
  /// queues.
  Wires(const Settings& settings, const Topology& topology, const Partition& partition, uint32_t shard,
        bool priorities, Window window);
  Wires(const Wires&) = delete;
  Wires& operator=(const Wires&) = delete;

  // Ports

  bool has_port(LinkId link) const { return ports_.has(link); }

  /// Makes the port that has done `counts` so far, without a user.
  void open_port(const PortCounts& counts) { ports_.open(counts, epoch_time_); }
  void use_port(LinkId link) { ++ports_.extras(ports_.index_of(link)).users; }

  /// Takes a user away. The port goes with the last, and then its final counts are returned.
  std::optional<PortCounts> release_port(LinkId link);

  PortCounts port_counts(LinkId link) const { return ports_.counts(ports_.index_of(link), epoch_time_); }

  /// Takes from `old`, which is at the same window, the queues of the ports that both have, and the events
  /// whose steps have a number in `new_steps`. It must have handled no events yet.
  void take_packets(Wires& old, std::span<const StepId> new_steps);

  // Wiring

  uint32_t shard() const { return shard_; }
  uint32_t shard_of_worker(WorkerId worker) const { return partition_.shard_of_worker(worker); }
  uint32_t shard_of_link(LinkId link) const { return partition_.shard_of_rack(topology_.links()[link].rack); }
  const Topology& topology() const { return topology_; }
  PortKind port_kind() const { return port_kind_; }
  uint32_t slots() const { return slots_; }

  /// Whether packets are sent again after a timeout.
  bool repeats() const { return timeout_ > 0; }

  /// An exit through the port of `link`, one of this shard's, to a step in `shard`.
  Exit exit_to(LinkId link, StepId next, uint32_t shard);

  /// Gives `session` the `count` steps from `first`, which forward through no exit.
  void open_steps(Session& session, StepId first, size_t count);

  /// Packets that are bound for these steps will be dropped.
  void close_steps(const Session& session, StepId first, size_t count);

  bool has_sessions() const { return !sessions_.empty(); }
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
  uint64_t take_accepted() { return std::exchange(accepted_, 0); }

  // Windows

  /// Takes in what another shard sent in the previous window.
  void receive(std::span<const Crossing> crossings);

  /// Begins `window`, or goes on with it. What it sends goes to `outgoing`, by shard, and to `arrivals`; all
  /// of it is for later windows.
  void begin_window(Window window, std::span<Batch> outgoing, std::vector<Arrival>& arrivals);

  /// The number of the present window's events that are still to be handled.
  size_t events_left() const { return in_switches_.rest() + at_workers_.rest(); }

  /// Handles the events at workers before `at`, which are all that a start or a new priority can affect.
  void run_workers_until(Tick at) { run_at_workers(at_workers_.take_before(at)); }

  /// Handles all events before `at`. Call it before a session goes or moves.
  void run_all_until(Tick at);

  /// Ends the window, and returns the next that may hold work. With `may_defer`, work that nothing outside
  /// the shard waits for can be left to `begin_deferred` and `finish_deferred`, which do about half each.
  Window end_window(bool may_defer);

  void begin_deferred();
  void finish_deferred();

  /// The first window in which this shard, or one that it has just sent to, may have work.
  Window next_window() const;

  Tick tick_of(Time time) const { return static_cast<Tick>((time - epoch_time_).ticks()); }

 private:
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
  void drain_all(Tick until);
  Window epoch_of(Window window) const { return window & ~(epoch_windows_ - 1); }
  void move_epoch(Window window);
  void turn_to(Window window);

  Calendar in_switches_;
  Calendar at_workers_;
  Adder adder_;
  std::vector<Step> steps_;
  std::vector<Destination> destinations_;  ///< By step.
  Lanes lanes_;
  Ports ports_;
  std::vector<uint32_t> backlogged_;
  std::vector<Session*> sessions_;

  const Topology& topology_;
  const Partition& partition_;
  uint32_t shard_;
  PortKind port_kind_ = PortKind::plain;
  uint32_t slots_;
  Tick width_;
  bool workers_hear_in_order_;        ///< Each card's events are results, which its link has put in order.
  bool workers_send_locally_ = true;  ///< What a worker sends has its next event in this shard.

  Draws timer_draws_;
  Tick timeout_ = 0;
  Tick longest_wait_ = 0;
  uint64_t accepted_ = 0;

  Window epoch_windows_;
  Window epoch_ = 0;
  Time epoch_time_;
  Window window_ = 0;
  Tick window_start_ = 0;
  Tick earliest_crossing_ = INT64_MAX;
  Tick next_departure_ = INT64_MAX;  ///< From a queue.
  std::span<const Event> deferred_in_switches_;
  std::span<const Event> deferred_at_workers_;
  std::span<Batch> outgoing_;
  std::vector<Arrival>* arrivals_ = nullptr;
};

}  // namespace trainyard::packet
