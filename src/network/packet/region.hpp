#pragma once

#include <unordered_map>
#include <vector>

#include "network/packet/event_sort.hpp"
#include "network/packet/port.hpp"

namespace trainyard::packet {

/// All the data of a member's oldest unreported collective is there `at`.
struct Completion {
  Tick at = 0;
  CommunicatorId communicator = 0;
  MemberId member = 0;
};

/// The events of some racks. Handling them changes only the state of those racks, and sends only through
/// exits.
class Region {
 public:
  /// What the events in one inbox have in common.
  enum class Shared : uint8_t { port, switch_node, worker };

  /// Nothing happens in it before `horizon`. `parameters` must outlive it.
  Region(const Parameters& parameters, Tick horizon);
  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;

  /// Where the events of `phase` are put.
  Destination& entrance(Phase phase) { return *entrances_[phase]; }
  Calendar& calendar(Phase phase) { return calendars_[static_cast<size_t>(phase)]; }

  /// Where events are sorted that share the port, the switch or the worker of this `number`.
  Inbox& inbox(Shared shared, uint32_t number);

  SpareMemory& memory() { return memory_; }

  /// Handles each phase's events before its horizon, and returns their number. No earlier ones may come
  /// later.
  uint64_t serve(const ByPhase<Tick>& horizons);

  /// Nothing happens earlier, unless events come; `no_tick` if nothing happens at all.
  Tick next_tick() const;

  /// Adds an event for one of its steps.
  [[gnu::always_inline]] void put(const Event& event) {
    take_exit({entrances_[event.step->phase], event.step}, event.at, event.packet);
  }

  /// Removes all events, and adds them to `events`.
  void take_all(std::vector<Event>& events);

  /// Nothing happens before `horizon`.
  void skip_to(Tick horizon);

  ByPhase<std::vector<Port*>> backlogged;  ///< The ports that have packets in their queues.
  std::vector<Inlet*> nearly_done;         ///< The inlets that may soon complete a collective.
  std::vector<Completion> completions;

 protected:
  /// They must be empty, and go back to tick 0.
  void restart_calendars();

 private:
  template <PortKind kind>
  uint64_t serve_as(const ByPhase<Tick>& horizons);
  template <PortKind kind>
  uint64_t serve_ports(Phase phase, Tick horizon);
  template <PortKind kind>
  uint64_t serve_workers(Tick horizon);
  uint64_t serve_repeating_sums(Phase phase, Tick horizon);
  template <class Handle>
  void serve_inboxes(TickRange range, Handle handle);
  bool is_quiet(Phase phase, Tick horizon);
  void serve_queues(Phase phase, Tick horizon);

  const Parameters& parameters_;
  BlockPool pool_;
  SpareMemory memory_;
  std::vector<Calendar> calendars_;  ///< By phase.
  EventSorter sorter_;
  Inbox::List to_sort_{memory_};
  Destination sums_{.kind = Destination::Kind::sum};
  std::unordered_map<uint64_t, Inbox> inboxes_;
  ByPhase<Destination*> entrances_{};
  Tick next_departure_ = no_tick;  ///< From a queue.
};

}  // namespace trainyard::packet
