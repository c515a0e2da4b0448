#pragma once

#include <span>

#include "core/ids.hpp"
#include "experiment/limits.hpp"
#include "network/packet/packet.hpp"
#include "network/packet/phase.hpp"

// A communicator is compiled into steps. A step says what is done with one kind of its packets at one place,
// and its exits name the steps that follow.

namespace trainyard::packet {

class Inbox;
class Inlet;
class Port;
class Session;
struct Step;
struct SumSlot;

/// Where events are put.
struct Destination {
  enum class Kind : uint8_t {
    calendar,
    inbox,
    sum,  ///< Nowhere: a contribution is added to its slot at once.
  };

  Tick origin = 0;
  uint64_t reach = 0;  ///< A calendar has buckets for so many ticks from its origin. The others have none.
  Kind kind{};
};

/// The way to a next step.
struct Exit {
  Destination* destination = nullptr;
  const Step* step = nullptr;
};

/// A stream's counts of packets at its sender, which run on from collective to collective.
struct SendCounts {
  uint64_t sent = 0;
  uint64_t sendable = 0;  ///< Released, and fed if it is pipelined.
  uint32_t unacknowledged = 0;
};

struct alignas(64) Step {
  enum class Kind : uint8_t {
    // These hand a packet to `port`. At the far end of the link it takes the one exit.
    forward,
    answer,       ///< A result has reached a card, which sends its slot's next packet at priority `argument`.
    acknowledge,  ///< An acknowledgement has, and it sends the next packet of `sender`, if any, likewise.

    // These hand a packet to `port` too, and say what happens at the far end instead.
    multicast,       ///< It takes every exit.
    spray,           ///< It takes one exit, each in turn for `argument` packets.
    result,          ///< It is a sum that reaches `inlet`. The exit leads to the card.
    ordered_result,  ///< The same where none is lost or overtaken. Those before `argument` need no counting.
    data,            ///< It is a stream's packet that reaches `inlet`. The exit leads to the sender's card.

    fan_out,       ///< Carry out the steps of the exits at once. Their ports are on one switch.
    sum,           ///< One of `argument` contributions to one of `slots`. A complete sum takes every exit.
    start,         ///< The member starts its next collective.
    set_priority,  ///< The member takes the priority that the event carries.
    handle,        ///< Let `session` handle it.
    closed,        ///< Drop it. So does a step that its communicator has no use for.
  };

  /// With this bit in its order, its events at one tick stay as they were sent. They must all have one
  /// sender.
  static constexpr uint64_t keeps_order = 1;

  /// Commands to a worker come after everything else at their tick, and keep their order.
  static constexpr uint64_t command_order = UINT64_MAX;

  std::span<Exit> exits() { return {exit_count > 1 ? several_exits : &only_exit, exit_count}; }
  std::span<const Exit> exits() const { return {exit_count > 1 ? several_exits : &only_exit, exit_count}; }

  union {
    Port* port = nullptr;  ///< In a phase of ports, or of cards.
    SumSlot* slots;        ///< For a sum.
    Inbox* inbox;          ///< For any other: where its events are sorted.
  };
  Exit only_exit;
  union {
    Exit* several_exits = nullptr;
    Inlet* inlet;
    SendCounts* sender;
  };
  uint64_t order = 0;  ///< Breaks ties: the communicator's id, the step's place in it, and `keeps_order`.
  Session* session = nullptr;
  uint32_t argument = 0;
  uint32_t site = 0;  ///< The member for a step at a worker or a card, and the switch for one in a sum phase.
  uint32_t exit_count = 0;
  uint16_t rack = 0;
  Phase phase{};
  Kind kind = Kind::closed;
};
static_assert(sizeof(Step) == 64 && limits::racks <= 1 << 16);

/// A packet that reaches a step.
struct Event {
  Tick at;
  const Step* step;
  Packet packet;

  /// The order of events that share a port or any other state, which does not depend on when or from where
  /// they were added.
  friend bool operator<(const Event& a, const Event& b) {
    if (a.at != b.at) [[likely]]
      return a.at < b.at;
    if (a.step->order != b.step->order) return a.step->order < b.step->order;
    return (a.step->order & Step::keeps_order) == 0 && a.packet < b.packet;
  }
};

}  // namespace trainyard::packet
