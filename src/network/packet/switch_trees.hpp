#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "network/packet/wires.hpp"

namespace trainyard::packet {

/// One shard's view of a communicator's aggregation trees: which shards act for each switch, and the exits
/// through this shard's ports.
class SwitchTrees {
 public:
  /// The steps of a vertex.
  enum Role : uint32_t {
    contribution,  ///< Without repeats, its children's sum is complete. With them, its packet reaches its
                   ///< parent.
    result,        ///< A result reaches it.
    timer,         ///< A card's packet is late.
    roles
  };

  /// A card or a switch in one tree.
  struct Vertex {
    Replicas summers;    ///< Where a switch's sums are complete.
    Replicas answerers;  ///< Where it passes results down.
    std::unique_ptr<Join> join;
    Exit up;
    Inlet inlet;
    std::vector<Exit> down;  ///< Through this shard's ports.

    NodeId node = 0;
    std::optional<MemberId> member;  ///< For a card.
    std::optional<uint32_t> parent;
    std::vector<uint32_t> children;
    uint32_t child_number = 0;
    std::optional<uint32_t> down_exit;  ///< The parent's exit to it, if that is in this shard.
    LinkId up_link = 0;
    LinkId down_link = 0;
    bool counts_accepted = false;
  };

  static size_t steps_needed(const RoutedPlan& plan);

  SwitchTrees(Wires& wires, const RoutedPlan& plan);
  SwitchTrees(const SwitchTrees&) = delete;
  SwitchTrees& operator=(const SwitchTrees&) = delete;

  /// Makes the exits anew, through the ports of `wires` and to steps from `first_step`.
  void wire(Wires& wires, StepId first_step);

  /// The vertices of all trees are numbered together.
  uint32_t size() const { return static_cast<uint32_t>(vertices_.size()); }
  Vertex& operator[](uint32_t index) { return vertices_[index]; }

  StepId step_of(Role role, uint32_t vertex) const { return first_step_ + role * size() + vertex; }
  bool owns(LinkId link) const { return wires_->shard_of_link(link) == wires_->shard(); }

  /// Whether no result is ever lost or overtaken.
  bool in_order() const { return wires_->port_kind() == PortKind::plain; }

  void rebase(Tick shift);

 private:
  void describe(const AggregationTree& tree, size_t members);
  void place_switch(uint32_t index);
  Replicas replicas_in(const std::vector<uint32_t>& shards) const;
  std::unique_ptr<Join> make_join(const Vertex& vertex) const;
  Exit exit_to_replicas(LinkId link, StepId next, const Replicas& replicas);
  void wire_exits(uint32_t index);

  Wires* wires_;
  StepId first_step_ = 0;
  std::vector<Vertex> vertices_;
};

}  // namespace trainyard::packet
