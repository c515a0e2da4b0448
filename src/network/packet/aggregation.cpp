// In-network aggregation: workers keep a window of slots busy, and a tree of switches sums each slot.

#include <optional>

#include "network/packet/repeating_sum.hpp"
#include "network/packet/session.hpp"
#include "network/packet/switch_sum.hpp"
#include "network/packet/timer.hpp"

namespace trainyard::packet {
namespace {

size_t vertices_of(const RoutedPlan& plan) {
  size_t count = 0;
  for (const AggregationTree& tree : plan.trees) count += tree.vertices.size();
  return count;
}

class Aggregation final : public Session {
 public:
  Aggregation(const Ports& ports, CommunicatorId id, const std::shared_ptr<const RoutedPlan>& routed)
      : Session(ports, id, routed, vertices_of(*routed) * roles,
                routed->trees.size() * routed->members.size()),
        vertices_(vertices_of(*routed)),
        senders_(inlets().size()) {
    uint32_t first = 0;
    for (uint32_t tree = 0; tree < plan().trees.size(); ++tree) {
      compile(ports, tree, first);
      first += plan().trees[tree].vertices.size();
    }
  }

  void start(Tick now, MemberId member) override {
    for (size_t index = member; index < senders_.size(); index += plan().members.size()) {
      Sender& sender = senders_[index];
      const uint64_t packets = plan().tree_packets(elements(sender.started++));
      sender.first_sequence = sender.end_sequence;
      sender.end_sequence += packets;
      const Step& first_hop = *sender.first_hop;
      for (uint32_t slot = 0, slots = std::min<uint64_t>(packets, parameters().slots); slot < slots; ++slot)
        if (const Packet packet(sender.first_sequence + slot, slot);
            parameters().port_kind == PortKind::plain)
          first_hop.port->accept<PortKind::plain>(first_hop, now, packet);
        else
          contribute(sender, now, packet, 1);
    }
  }

  /// Only where there are repeats: a result reaches a card, or a timer rings.
  void handle(const Event& event) override {
    Sender& sender = senders_[event.step->argument];
    Packet packet = event.packet;
    std::optional<uint32_t>& awaited = sender.awaited[packet.slot()];
    if (awaited != packet.sequence()) return;
    if (event.step == sender.timer) return contribute(sender, event.at, packet, packet.priority() + 1);
    awaited.reset();
    // The next collective may have started at this very instant.
    const bool current = lead(packet.sequence(), sender.first_sequence) >= 0;
    packet = packet.later_by(parameters().slots);
    if (current && lead(sender.end_sequence, packet.sequence()) > 0) contribute(sender, event.at, packet, 1);
  }

  void handle_in_switch(const Event& event) override { repeating_sums_[event.step->argument].handle(event); }

  uint64_t accepted() const override {
    uint64_t count = 0;
    for (const RepeatingSum& sum : repeating_sums_) count += sum.accepted();
    return count;
  }

  void rebase(Tick shift) override {
    Session::rebase(shift);
    for (std::vector<SumSlot>& slots : sums_)
      for (SumSlot& slot : slots) slot.latest = rebased(slot.latest, shift);
  }

  void reached_target(Inlet& inlet, Tick at) override { complete(inlet, at); }

 private:
  /// The steps of a vertex.
  enum Role : uint32_t {
    contribution,  ///< Where there are repeats, its packet reaches its parent; otherwise any child's reaches
                   ///< it.
    result,        ///< A result reaches it.
    timer,         ///< A card's packet is late.
    up,            ///< At the port to its parent.
    down,          ///< At its parent's port to it.
    roles
  };

  /// One member's card in one tree.
  struct alignas(64) Sender {
    MemberId member = 0;
    const Step* first_hop = nullptr;
    Step* last_hop = nullptr;
    const Step* timer = nullptr;
    uint64_t started = 0;
    uint32_t first_sequence = 0;
    uint32_t end_sequence = 0;
    std::vector<std::optional<uint32_t>> awaited;  ///< By slot, where there are repeats.
  };

  /// The vertices of all trees are numbered together.
  Step& step_of(Role role, uint32_t vertex) { return step(role * vertices_ + vertex); }

  void compile(const Ports& ports, uint32_t tree, uint32_t first) {
    const auto& vertices = plan().trees[tree].vertices;
    const auto root = static_cast<uint32_t>(vertices.size() - 1);
    std::vector<std::vector<uint32_t>> children(vertices.size());
    for (uint32_t index = 0; index < root; ++index) {
      const AggregationTree::Vertex& vertex = vertices[index];
      children[vertex.parent].push_back(first + index);
      put_at_port(step_of(up, first + index), Step::Kind::forward, ports[vertex.up]);
      Step& descending = step_of(down, first + index);
      put_at_port(descending, Step::Kind::forward, ports[vertex.down]);
      // Ties go by the switch that sends: sums first, then results that are passed down. All of a switch's
      // ports to its children share a place, so that one event can stand for several.
      set_place(step_of(up, first + index), first + index);
      set_place(descending, first + vertex.parent + (vertex.parent == root ? 0 : vertices_));
    }
    const auto members = static_cast<uint32_t>(plan().members.size());
    for (uint32_t index = members; index <= root; ++index) {
      // A sum belongs to the rack of one of its children. Taking turns spreads the work of the upper
      // switches.
      const uint32_t owner = children[index][(id() + tree) % children[index].size()];
      const Link& link = parameters().topology.links()[vertices[owner - first].up];
      if (parameters().retransmits())
        compile_repeating_switch(first + index, index == root, children[index], link);
      else
        compile_switch(first + index, index == root, children[index], link);
    }
    for (MemberId member = 0; member < members; ++member)
      compile_card(first + member, tree * members + member);
  }

  void compile_card(uint32_t vertex, uint32_t index) {
    Sender& sender = senders_[index];
    sender.member = index % plan().members.size();
    sender.first_hop = &step_of(up, vertex);
    sender.timer = &step_of(timer, vertex);
    Step& answered = step_of(result, vertex);
    sender.last_hop = &step_of(down, vertex);
    const bool in_order = parameters().port_kind == PortKind::plain;
    add_inlet(index, sender.member, *sender.last_hop,
              in_order ? Step::Kind::ordered_result : Step::Kind::result, answered);
    if (!parameters().retransmits()) {
      put_at_card(answered, Step::Kind::answer, sender.member, *sender.first_hop->port);
      return set_exits(answered, std::array{sender.first_hop->only_exit.step});
    }
    sender.awaited.resize(parameters().slots);
    for (const Role role : {result, timer}) {
      put_at_card(step_of(role, vertex), Step::Kind::handle, sender.member, *sender.first_hop->port);
      step_of(role, vertex).argument = index;
    }
  }

  /// `link` comes up to the switch from the rack that the step belongs to.
  static void put_in_switch(Step& placed, Step::Kind kind, const Link& link, uint32_t argument) {
    placed.kind = kind;
    placed.phase = phase_of_switch(link);
    placed.rack = link.rack;
    placed.site = link.to;
    placed.argument = argument;
  }

  void forward(Step& from, std::span<const Step* const> next) {
    from.kind = next.size() == 1 ? Step::Kind::forward : Step::Kind::multicast;
    set_exits(from, next);
  }

  std::vector<const Step*> ports_to(std::span<const uint32_t> children) {
    std::vector<const Step*> ports;
    for (const uint32_t child : children) ports.push_back(&step_of(down, child));
    return ports;
  }

  void compile_switch(uint32_t vertex, bool is_root, std::span<const uint32_t> children, const Link& link) {
    const std::vector<const Step*> downward = ports_to(children);
    const std::array<const Step*, 1> upward{&step_of(up, vertex)};
    if (!is_root) forward(step_of(down, vertex), downward);
    if (children.size() == 1) return forward(step_of(up, children.front()), upward);
    Step& summed = step_of(contribution, vertex);
    put_in_switch(summed, Step::Kind::sum, link, children.size());
    summed.slots = sums_.emplace_back(parameters().slots, SumSlot{.missing = summed.argument}).data();
    set_exits(summed, is_root ? std::span<const Step* const>(downward) : upward);
    if (is_root) add_broadcast(summed);
    for (const uint32_t child : children) forward(step_of(up, child), std::array<const Step*, 1>{&summed});
  }

  void compile_repeating_switch(uint32_t vertex, bool is_root, std::span<const uint32_t> children,
                                const Link& link) {
    Step& answered = step_of(result, vertex);
    put_in_switch(answered, Step::Kind::handle, link, repeating_sums_.size());
    RepeatingSum& sum = repeating_sums_.emplace_back(parameters().slots, children.size(), answered);
    std::vector<const Step*> ports = ports_to(children);
    if (!is_root) {
      ports.push_back(&step_of(up, vertex));
      forward(step_of(down, vertex), std::array<const Step*, 1>{&answered});
    }
    set_exits(answered, ports);
    // The switch has handled its events in order, and what it sends at one tick leaves in that order.
    step_of(up, vertex).order |= Step::keeps_order;
    for (const uint32_t child : children) step_of(down, child).order |= Step::keeps_order;
    for (const uint32_t child : children) {
      Step& contributed = step_of(contribution, child);
      put_in_switch(contributed, Step::Kind::handle, link, answered.argument);
      sum.add_child(contributed);
      forward(step_of(up, child), std::array<const Step*, 1>{&contributed});
    }
  }

  void expect(Inlet& inlet, uint64_t size) override {
    const uint64_t packets = plan().tree_packets(size);
    const uint64_t end = inlet.expect(packets);
    inlet.set_target(end);
    // Without timers to stop, a result matters only if its slot has another packet to send.
    inlet.answered_before =
        static_cast<uint32_t>(end) - (parameters().retransmits() ? 0 : parameters().slots);
    const uint64_t counted =
        std::min(std::max<uint64_t>(parameters().slots, inlet.notice_packets() + 1), packets);
    senders_[inlet.index()].last_hop->argument = static_cast<uint32_t>(end - counted);
  }

  uint64_t oldest_unsent() const override { return std::ranges::min(senders_, {}, &Sender::started).started; }

  void contribute(Sender& sender, Tick now, Packet packet, uint32_t tries) {
    packet = packet.with_priority(priority(sender.member)).as_repeat(tries > 1);
    sender.first_hop->port->accept(*sender.first_hop, now, packet);
    if (!parameters().retransmits()) return;
    sender.awaited[packet.slot()] = packet.sequence();
    start_timer(parameters(), *sender.timer, now, packet, tries);
  }

  size_t vertices_;
  std::vector<Sender> senders_;               ///< By tree and member, like the inlets.
  std::vector<std::vector<SumSlot>> sums_;    ///< By switch, where nothing is lost.
  std::vector<RepeatingSum> repeating_sums_;  ///< Otherwise.
};

}  // namespace

std::unique_ptr<Session> make_aggregation(const Ports& ports, CommunicatorId id,
                                          const std::shared_ptr<const RoutedPlan>& plan) {
  return std::make_unique<Aggregation>(ports, id, plan);
}

}  // namespace trainyard::packet
