#pragma once

#include <memory>
#include <vector>

#include "core/ring_buffer.hpp"
#include "network/fabric.hpp"
#include "network/packet/steps.hpp"

namespace trainyard::packet {

class Wires;

/// One communicator's share of a shard: its steps, and the protocol of its members here.
class Session {
 public:
  /// Its state is for the shard of `wires`, but it has no steps until it is attached.
  Session(Wires& wires, CommunicatorId id, std::shared_ptr<const RoutedPlan> plan);
  virtual ~Session() = default;
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  /// Compiles its steps into `wires`, from number `first`. It keeps its protocol's state, so it can move to
  /// other wires of the same shard and epoch. They must have its ports.
  void attach(Wires& wires, StepId first);

  /// Gives the size of the next collective.
  virtual void declare(uint64_t elements) = 0;

  virtual void start(Tick now, MemberId member) = 0;

  virtual void set_priority(uint16_t priority) { priority_ = priority; }

  /// An event at one of its steps of kind `session`, whose `argument` this is.
  virtual void handle(Tick now, uint32_t argument, Packet packet) = 0;

  /// `inlet` has reached its target with a packet that arrives `at`.
  virtual void reached_target(Inlet& inlet, Tick at) = 0;

  /// Makes every tick that it remembers relative to an epoch `shift` later.
  virtual void rebase(Tick shift);

 protected:
  /// Fills in its steps and exits.
  virtual void wire() = 0;

  StepId first_step() const { return first_step_; }
  Step& step(StepId id);

  /// Makes `id` a step that calls `handle`.
  void handle_at(StepId id, uint32_t argument);

  /// Says that `id` happens at the worker of `member`.
  void put_at_member(StepId id, MemberId member);

  /// `member` has one more inlet, all of which must deliver before a collective has arrived.
  void add_inlet(MemberId member) { ++landings_[member].inlets; }

  /// One of `member`'s inlets has all of collective number `collective` by `at`.
  void inlet_complete(MemberId member, uint64_t collective, Tick at);

  Wires& wires() const { return *wires_; }
  CommunicatorId id() const { return id_; }
  const RoutedPlan& plan() const { return *plan_; }
  uint16_t priority() const { return priority_; }
  bool is_local(MemberId member) const;

 private:
  /// A member's collectives that some of its inlets have completed, by number.
  struct Landings {
    struct Partial {
      uint32_t inlets = 0;
      Tick latest = 0;
    };
    uint32_t inlets = 0;
    RingBuffer<Partial> partial;
  };

  Wires* wires_;
  CommunicatorId id_;
  std::shared_ptr<const RoutedPlan> plan_;
  StepId first_step_ = 0;
  uint16_t priority_ = 0;
  std::vector<Landings> landings_;
};

/// The sizes of a communicator's collectives, by number, from the oldest that anyone still needs.
class Sizes {
 public:
  uint64_t declared() const { return sizes_.end(); }
  uint64_t operator[](uint64_t collective) const { return sizes_[collective]; }

  /// Adds a size. Now and then it asks `oldest_needed()` what may be forgotten.
  template <class Function>
  void declare(uint64_t size, Function oldest_needed) {
    if (declared() % 64 == 63)
      for (const uint64_t oldest = oldest_needed(); sizes_.first() < oldest;) sizes_.pop();
    sizes_.push(size);
  }

 private:
  RingBuffer<uint64_t> sizes_;
};

/// The number of steps of a communicator, which is the same in every shard.
size_t steps_needed(const RoutedPlan& plan);

/// The session that `plan` needs in the shard of `wires`.
std::unique_ptr<Session> make_session(Wires& wires, CommunicatorId id,
                                      const std::shared_ptr<const RoutedPlan>& plan);

/// The session for in-network aggregation, or for host-based streams.
std::unique_ptr<Session> make_aggregation(Wires& wires, CommunicatorId id,
                                          const std::shared_ptr<const RoutedPlan>& plan);
std::unique_ptr<Session> make_streams(Wires& wires, CommunicatorId id,
                                      const std::shared_ptr<const RoutedPlan>& plan);
size_t stream_steps(const RoutedPlan& plan);

}  // namespace trainyard::packet
