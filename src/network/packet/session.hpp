#pragma once

#include <memory>
#include <span>
#include <vector>

#include "collectives/routed_plan.hpp"
#include "core/ring_buffer.hpp"
#include "network/packet/broadcast.hpp"
#include "network/packet/inlet.hpp"
#include "network/packet/ports.hpp"

namespace trainyard::packet {

/// One communicator in the packet network: its steps, and the protocol of its members. A member's state is
/// touched only by events in its own rack.
class Session {
 public:
  virtual ~Session() = default;
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  const RoutedPlan& plan() const { return *plan_; }
  std::span<Step> steps() { return steps_; }
  std::span<Inlet> inlets() { return inlets_; }

  std::span<Broadcast> broadcasts() { return broadcasts_; }
  const Parameters& parameters() const { return parameters_; }

  /// The cards on which `member` sends.
  std::span<Port* const> cards_of(MemberId member) const { return members_[member].cards; }

  /// The steps of commands to `member`.
  const Step& start_step(MemberId member) const { return steps_[steps_.size() - 2 * size_t{member} - 1]; }
  const Step& priority_step(MemberId member) const { return steps_[steps_.size() - 2 * size_t{member} - 2]; }

  /// Gives the size of the next collective.
  void declare(uint64_t elements);

  /// A command, or an event at a step of kind `handle` at a worker or a card.
  void handle_at_worker(const Event& event);

  /// An event at a step of kind `handle` in a switch.
  virtual void handle_in_switch(const Event& /*event*/) {}

  /// With a timeout: the first copies of packets that its switches have summed.
  virtual uint64_t accepted() const { return 0; }

  /// `inlet` has reached its target with a packet that arrives `at`.
  virtual void reached_target(Inlet& inlet, Tick at) = 0;

  /// The epoch moves on by `shift`.
  virtual void rebase(Tick shift);

  /// From now on its steps drop their events.
  void close();

 protected:
  /// Has room for so many `steps` of its own, and `inlets`. `ports` must have those that the plan uses.
  Session(const Ports& ports, CommunicatorId id, std::shared_ptr<const RoutedPlan> plan, size_t steps,
          size_t inlets);

  virtual void start(Tick now, MemberId member) = 0;

  /// An event at a step of kind `handle`, at a worker or a card.
  virtual void handle(const Event& event) = 0;

  /// `inlet` is to wait for a collective of so many `elements`.
  virtual void expect(Inlet& inlet, uint64_t elements) = 0;

  /// The number of the oldest collective whose size a sender still needs.
  virtual uint64_t oldest_unsent() const = 0;

  /// Its steps break ties by their numbers, unless they are given another `place`.
  Step& step(size_t number) { return steps_[number]; }
  void set_place(Step& placed, uint32_t place) const {
    placed.order = uint64_t{id_} << 32 | uint64_t{place} << 1;
  }

  /// Gives `from` an exit to each of `next`.
  void set_exits(Step& from, std::span<const Step* const> next);

  /// `sum` is the root of a tree, and has its exits.
  void add_broadcast(Step& sum) { broadcasts_.emplace_back(sum); }

  /// Each of these gives `placed` its `kind` and its place.
  static void put_at_port(Step& placed, Step::Kind kind, Port& port);
  void put_at_card(Step& placed, Step::Kind kind, MemberId member, Port& card);
  void put_at_worker(Step& placed, Step::Kind kind, MemberId member);

  /// Makes `last_hop` of `kind` lead to inlet number `index`, and on to `reply`. All of a member's inlets
  /// must deliver before a collective has arrived.
  Inlet& add_inlet(uint32_t index, MemberId member, Step& last_hop, Step::Kind kind, const Step& reply);

  /// `inlet` has all of its collective by `at`.
  void complete(Inlet& inlet, Tick at);

  /// Whether `inlet` waits for a collective, and the size of that.
  bool is_expecting(const Inlet& inlet) const { return collective_of_[inlet.index()] < sizes_.end(); }
  uint64_t expected_elements(const Inlet& inlet) const { return sizes_[collective_of_[inlet.index()]]; }

  uint64_t elements(uint64_t collective) const { return sizes_[collective]; }
  uint16_t priority(MemberId member) const { return members_[member].priority; }
  CommunicatorId id() const { return id_; }

 private:
  /// A collective that some of a member's inlets have completed.
  struct Partial {
    uint32_t inlets = 0;
    Tick latest = 0;
  };

  struct alignas(64) MemberState {
    std::vector<Port*> cards;
    std::vector<Step*> sending_steps;  ///< Those that keep a copy of its priority.
    uint16_t priority = 0;
    uint32_t inlets = 0;
    RingBuffer<Partial> partial;  ///< By the number of the collective.
  };

  void set_priority(MemberId member, uint16_t priority);

  const Parameters& parameters_;
  CommunicatorId id_;
  std::shared_ptr<const RoutedPlan> plan_;
  std::vector<Step> steps_;
  std::vector<Broadcast> broadcasts_;
  std::vector<std::vector<Exit>> exits_;
  std::vector<Inlet> inlets_;
  std::vector<uint64_t> collective_of_;  ///< By inlet: the number of the one that it waits for.
  std::vector<MemberState> members_;
  RingBuffer<uint64_t> sizes_;  ///< Of the collectives, from the oldest that anyone still needs.
};

/// In-network aggregation, for a plan with trees.
std::unique_ptr<Session> make_aggregation(const Ports& ports, CommunicatorId id,
                                          const std::shared_ptr<const RoutedPlan>& plan);

/// Host-based streams, for a plan with channels.
std::unique_ptr<Session> make_streams(const Ports& ports, CommunicatorId id,
                                      const std::shared_ptr<const RoutedPlan>& plan);

}  // namespace trainyard::packet
