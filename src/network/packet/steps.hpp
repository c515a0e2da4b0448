#pragma once

#include <memory>
#include <span>
#include <vector>

#include "network/packet/few.hpp"
#include "network/packet/packet.hpp"
#include "network/packet/sequence_set.hpp"

// A communicator is compiled into steps: what to do with a packet at each place on its way. A step sends it
// through exits, and an exit names the next step.

namespace trainyard::packet {

class Session;

/// The shards in which a switch's state is kept: those that own one of the ports that it sends on.
struct Replicas {
  bool here = false;
  std::vector<uint32_t> elsewhere;
};

/// Aggregation without loss is a count and a maximum, so it is settled as contributions enter their links, in
/// any order. Each shard combines its own ports' contributions, and passes them to the others as one.
struct alignas(64) Join {
  struct Slot {
    Tick latest = 0;
    uint32_t parts = 0;        ///< Shards that have given their part.
    uint32_t local_parts = 0;  ///< Contributions to this shard's.
  };
  std::unique_ptr<Slot[]> slots;
  uint32_t parts = 0;
  uint32_t local_parts = 0;
  StepId step = 0;                   ///< Of a complete sum.
  bool here = false;                 ///< Whether this shard sends the sum on.
  Few<uint32_t> elsewhere;           ///< The other shards that do.
  std::vector<uint16_t> priorities;  ///< Per slot, of the latest contribution; only where ports have queues.
};

/// Where packets reach a worker. It counts them as they enter the last link, one lookahead before they
/// arrive.
struct alignas(64) Inlet {
  uint64_t target = 0;             ///< Its session is told whenever `known` has reached this.
  Tick acknowledgement_delay = 0;  ///< For streams, with the shard of their sender.
  uint32_t sender_shard = 0;
  uint32_t index = 0;
  SequenceSet known;
  Session* session = nullptr;
};

/// A stream's counts of packets at its sender, which run on from collective to collective.
struct SendCounts {
  uint64_t sent = 0;
  uint64_t sendable = 0;  ///< Released, and fed if it is pipelined.
  uint32_t unacknowledged = 0;
};

/// A port, and what follows its link.
struct Exit {
  enum Kind : uint8_t {
    local,           ///< An event in this shard.
    remote,          ///< An event in `shard`.
    replicas,        ///< An event in each of `shards`.
    contribution,    ///< A part of `join`.
    ordered_result,  ///< A result reaches `inlet` where none is lost or overtaken, so nothing need be
                     ///< counted.
    result,          ///< Any other result reaches `inlet`.
    stream,          ///< A stream's packet reaches `inlet`; the next step is its acknowledgement.
    nowhere,         ///< Its communicator closed while the packet waited at the port.
  };
  union {
    Join* join = nullptr;
    const Replicas* shards;
    Inlet* inlet;
    uint32_t shard;
  };
  StepId next = 0;
  uint32_t port : 28 = 0;  ///< Among its shard's ports.
  Kind kind : 4 = local;
};

/// Most steps have one exit, and then a packet needs only this half of a cache line, and its port.
struct alignas(32) Step {
  enum class Kind : uint8_t {
    forward,      ///< Send the packet through every exit.
    answer,       ///< A result has reached its worker: send the slot's next packet.
    acknowledge,  ///< Where none is lost, an acknowledgement reaches `sender`: send its next packet, if any.
    spray,        ///< Send it through one exit, each in turn for `argument` packets.
    session,      ///< Let `session` handle it.
    closed,       ///< Drop it.
  };
  Exit first_exit;
  union {
    const Exit* exits = nullptr;  ///< The first included.
    Session* session;
    SendCounts* sender;
  };
  uint32_t argument = 0;  ///< For `answer`, the priority.
  uint32_t exit_count : 24 = 0;
  Kind kind : 8 = Kind::closed;

  void set_exits(std::span<const Exit> all) {
    exits = all.data();
    exit_count = all.size();
    if (!all.empty()) first_exit = all.front();
  }
};

}  // namespace trainyard::packet
