// In-network aggregation: workers keep a window of slots busy, and a tree of switches sums each slot.

#include <optional>

#include "network/packet/switch_memory.hpp"
#include "network/packet/switch_trees.hpp"

namespace trainyard::packet {
namespace {

class Aggregation final : public Session {
 public:
  Aggregation(Wires& wires, CommunicatorId id, const std::shared_ptr<const RoutedPlan>& routed)
      : Session(wires, id, routed),
        trees_(wires, plan()),
        states_(trees_.size()),
        cards_of_(plan().members.size()) {
    for (uint32_t index = 0; index < trees_.size(); ++index) {
      if (const auto member = trees_[index].member; member && is_local(*member)) add_card(index, *member);
      if (!wires.repeats()) continue;
      const Vertex& vertex = trees_[index];
      if (vertex.member && is_local(*vertex.member)) states_[index].awaited.resize(wires.slots());
      if (vertex.summers.here) states_[index].memory.emplace(wires.slots(), vertex.children.size());
    }
  }

  void declare(uint64_t elements) override {
    packets_.declare(plan().tree_packets(elements), [this] {
      uint64_t oldest = packets_.declared();
      for (const auto& cards : cards_of_)
        for (const uint32_t card : cards) oldest = std::min(oldest, states_[card].started);
      return oldest;
    });
  }

  void start(Tick now, MemberId member) override {
    for (const uint32_t index : cards_of_[member]) {
      State& card = states_[index];
      Inlet& inlet = trees_[index].inlet;
      const uint64_t packets = packets_[card.started++];
      // Results that come in order count up to 0, and so tell by themselves which is the last.
      card.first_sequence = static_cast<uint32_t>(trees_.in_order() ? -packets : inlet.target);
      inlet.target += packets;
      for (uint32_t slot = 0; slot < std::min<uint64_t>(packets, wires().slots()); ++slot)
        send_from_card(index, now, {card.first_sequence + slot, static_cast<uint16_t>(slot)}, 1);
    }
  }

  void set_priority(uint16_t priority) override {
    Session::set_priority(priority);
    if (wires().repeats()) return;
    for (const auto& cards : cards_of_)
      for (const uint32_t card : cards) step(trees_.step_of(result, card)).argument = priority;
  }

  void reached_target(Inlet& inlet, Tick at) override {
    inlet_complete(*trees_[inlet.index].member, states_[inlet.index].started - 1, at);
  }

  void handle(Tick now, uint32_t argument, Packet packet) override {
    const uint32_t index = argument / roles;
    const Vertex& vertex = trees_[index];
    State& state = states_[index];
    if (argument % roles == contribution) return receive_contribution(vertex, now, packet);
    if (!vertex.member) {
      if (state.memory->keep_result(packet)) send_down(vertex, now, packet);
      return;
    }
    std::optional<uint32_t>& awaited = state.awaited[packet.slot];
    if (awaited != packet.sequence) return;
    if (argument % roles == timer) return send_from_card(index, now, packet, packet.priority + 1);
    awaited.reset();
    // The next collective may have started at this very instant.
    const bool current = lead(packet.sequence, state.first_sequence) >= 0;
    packet.sequence += wires().slots();
    if (current && lead(static_cast<uint32_t>(vertex.inlet.target), packet.sequence) > 0)
      send_from_card(index, now, packet, 1);
  }

  void rebase(Tick shift) override {
    Session::rebase(shift);
    trees_.rebase(shift);
  }

 private:
  using enum SwitchTrees::Role;
  using Vertex = SwitchTrees::Vertex;

  /// What a card or a switch remembers.
  struct State {
    uint64_t started = 0;
    uint32_t first_sequence = 0;
    std::vector<std::optional<uint32_t>> awaited;  ///< By slot.
    std::optional<SwitchMemory> memory;
  };

  void add_card(uint32_t index, MemberId member) {
    Vertex& card = trees_[index];
    card.inlet.session = this;
    card.inlet.index = index;
    cards_of_[member].push_back(index);
    add_inlet(member);
  }

  void wire() override {
    trees_.wire(wires(), first_step());
    for (MemberId member = 0; member < cards_of_.size(); ++member)
      for (const uint32_t card : cards_of_[member]) {
        for (const auto role : {result, timer}) put_at_member(trees_.step_of(role, card), member);
        wires().add_worker_exit(trees_[card].up);
      }
    for (uint32_t index = 0; index < trees_.size(); ++index)
      wires().repeats() ? wire_repeating(index) : wire_lossless(index);
  }

  void wire_lossless(uint32_t index) {
    Vertex& vertex = trees_[index];
    const StepId answered = trees_.step_of(result, index);
    if (vertex.member) {
      step(answered).set_exits({&vertex.up, 1});
      step(answered).kind = Step::Kind::answer;
      step(answered).argument = priority();
      return;
    }
    const StepId summed = trees_.step_of(contribution, index);
    step(answered).set_exits(vertex.down);
    step(summed).set_exits(vertex.parent ? std::span<const Exit>(&vertex.up, 1) : vertex.down);
    wires().set_join(summed, vertex.join.get());
    const bool above_cards = trees_[vertex.children.front()].member.has_value();
    wires().lanes().put_at_switch(answered, {vertex.node, above_cards});
    wires().lanes().put_at_switch(summed, {vertex.node, above_cards && !vertex.parent});
  }

  void wire_repeating(uint32_t index) {
    const Vertex& vertex = trees_[index];
    for (const auto role : {contribution, result, timer})
      handle_at(trees_.step_of(role, index), index * roles + role);
    if (vertex.parent)
      wires().lanes().put_at_switch(trees_.step_of(contribution, index), {trees_[*vertex.parent].node});
    if (!vertex.member) wires().lanes().put_at_switch(trees_.step_of(result, index), {vertex.node});
  }

  void send_from_card(uint32_t index, Tick now, Packet packet, uint32_t tries) {
    const Exit& up = trees_[index].up;
    packet.priority = priority();
    packet.repeat = tries > 1;
    wires().send(up, now, packet);
    if (!wires().repeats()) return;
    states_[index].awaited[packet.slot] = packet.sequence;
    wires().start_timer(now, trees_.step_of(timer, index), packet, tries, up);
  }

  void send_down(const Vertex& vertex, Tick now, Packet packet) {
    packet.repeat = 0;
    for (const Exit& exit : vertex.down) wires().send(exit, now, packet);
  }

  /// Every replica of the parent sees every contribution, and sends only on its own ports.
  void receive_contribution(const Vertex& child, Tick now, Packet packet) {
    using Verdict = SwitchMemory::Verdict;
    const Vertex& vertex = trees_[*child.parent];
    SwitchMemory& memory = *states_[*child.parent].memory;
    const Verdict verdict = memory.contribute(child.child_number, packet);
    const bool is_new = verdict == Verdict::counted || verdict == Verdict::completes;
    if (is_new && vertex.counts_accepted) wires().count_accepted();
    packet.repeat = !is_new;
    if (verdict == Verdict::answered && child.down_exit) {
      wires().send(vertex.down[*child.down_exit], now, packet);
    } else if (verdict == Verdict::completes && !vertex.parent) {
      memory.keep_result(packet);
      send_down(vertex, now, packet);
    } else if ((verdict == Verdict::completes || verdict == Verdict::pending) &&
               trees_.owns(vertex.up_link)) {
      wires().send(vertex.up, now, packet);
    }
  }

  SwitchTrees trees_;
  std::vector<State> states_;                    ///< By vertex.
  std::vector<std::vector<uint32_t>> cards_of_;  ///< By member; empty for those in other shards.
  Sizes packets_;
};

}  // namespace

std::unique_ptr<Session> make_aggregation(Wires& wires, CommunicatorId id,
                                          const std::shared_ptr<const RoutedPlan>& plan) {
  return std::make_unique<Aggregation>(wires, id, plan);
}

}  // namespace trainyard::packet
