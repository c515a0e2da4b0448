#include "network/packet/switch_trees.hpp"

#include <algorithm>

namespace trainyard::packet {
namespace {

void add_once(std::vector<uint32_t>& shards, uint32_t shard) {
  if (std::find(shards.begin(), shards.end(), shard) == shards.end()) shards.push_back(shard);
}

}  // namespace

size_t SwitchTrees::steps_needed(const RoutedPlan& plan) {
  size_t vertices = 0;
  for (const AggregationTree& tree : plan.trees) vertices += tree.vertices.size();
  return vertices * roles;
}

SwitchTrees::SwitchTrees(Wires& wires, const RoutedPlan& plan) : wires_(&wires) {
  vertices_.reserve(steps_needed(plan) / roles);
  for (const AggregationTree& tree : plan.trees) describe(tree, plan.members.size());
  for (uint32_t index = 0; index < size(); ++index) place_switch(index);
}

void SwitchTrees::wire(Wires& wires, StepId first_step) {
  wires_ = &wires;
  first_step_ = first_step;
  for (Vertex& vertex : vertices_) vertex.down.clear();
  for (uint32_t index = 0; index < size(); ++index) {
    if (vertices_[index].join) vertices_[index].join->step = step_of(contribution, index);
    wire_exits(index);
  }
}

void SwitchTrees::rebase(Tick shift) {
  for (Vertex& vertex : vertices_)
    if (vertex.join)
      for (Join::Slot& slot : std::span(vertex.join->slots.get(), wires_->slots()))
        slot.latest = rebased(slot.latest, shift);
}

void SwitchTrees::describe(const AggregationTree& tree, size_t members) {
  const uint32_t first = size();
  vertices_.resize(first + tree.vertices.size());
  for (uint32_t index = 0; index < tree.vertices.size(); ++index) {
    const AggregationTree::Vertex& given = tree.vertices[index];
    Vertex& vertex = vertices_[first + index];
    vertex.node = given.node;
    if (index < members) vertex.member = index;
    if (index + 1 == tree.vertices.size()) break;
    std::vector<uint32_t>& siblings = vertices_[first + given.parent].children;
    vertex.parent = first + given.parent;
    vertex.child_number = static_cast<uint32_t>(siblings.size());
    vertex.up_link = given.up;
    vertex.down_link = given.down;
    siblings.push_back(first + index);
  }
}

Replicas SwitchTrees::replicas_in(const std::vector<uint32_t>& shards) const {
  Replicas replicas;
  for (const uint32_t shard : shards)
    if (shard == wires_->shard())
      replicas.here = true;
    else
      replicas.elsewhere.push_back(shard);
  return replicas;
}

/// Decides which shards act for a switch.
void SwitchTrees::place_switch(uint32_t index) {
  Vertex& vertex = vertices_[index];
  if (vertex.member) return;
  std::vector<uint32_t> senders_down;
  for (const uint32_t child : vertex.children)
    add_once(senders_down, wires_->shard_of_link(vertices_[child].down_link));
  std::vector<uint32_t> senders =
      wires_->repeats() || !vertex.parent ? senders_down : std::vector<uint32_t>();
  if (vertex.parent) add_once(senders, wires_->shard_of_link(vertex.up_link));
  vertex.summers = replicas_in(senders);
  vertex.answerers = wires_->repeats() ? vertex.summers : replicas_in(senders_down);
  vertex.counts_accepted = senders.front() == wires_->shard();
  if (!wires_->repeats() && vertex.children.size() > 1) vertex.join = make_join(vertex);
}

/// Null if this shard has no part in the sum.
std::unique_ptr<Join> SwitchTrees::make_join(const Vertex& vertex) const {
  auto join = std::make_unique<Join>();
  join->here = vertex.summers.here;
  join->elsewhere = Few<uint32_t>(vertex.summers.elsewhere);
  std::vector<uint32_t> others;
  for (const uint32_t child : vertex.children)
    if (const LinkId link = vertices_[child].up_link; owns(link))
      ++join->local_parts;
    else
      add_once(others, wires_->shard_of_link(link));
  join->parts = (join->local_parts > 0 ? 1 : 0) + (join->here ? others.size() : 0);
  if (join->parts == 0) return nullptr;
  join->slots = std::make_unique<Join::Slot[]>(wires_->slots());
  if (wires_->port_kind() == PortKind::queued) join->priorities.resize(wires_->slots());
  return join;
}

/// An exit to a step that happens in each of `replicas`.
Exit SwitchTrees::exit_to_replicas(LinkId link, StepId next, const Replicas& replicas) {
  if (replicas.elsewhere.size() + (replicas.here ? 1 : 0) == 1)
    return wires_->exit_to(link, next, replicas.here ? wires_->shard() : replicas.elsewhere.front());
  Exit exit = wires_->exit_to(link, next, wires_->shard());
  exit.kind = Exit::replicas;
  exit.shards = &replicas;
  return exit;
}

void SwitchTrees::wire_exits(uint32_t index) {
  Vertex& vertex = vertices_[index];
  if (!vertex.parent) return;
  Vertex& parent = vertices_[*vertex.parent];
  if (owns(vertex.up_link)) {
    const StepId next = step_of(contribution, wires_->repeats() ? index : *vertex.parent);
    vertex.up = exit_to_replicas(vertex.up_link, next, parent.summers);
    if (parent.join) {
      vertex.up.kind = Exit::contribution;
      vertex.up.join = parent.join.get();
    }
  }
  if (!owns(vertex.down_link)) return;
  vertex.down_exit = static_cast<uint32_t>(parent.down.size());
  Exit& down =
      parent.down.emplace_back(exit_to_replicas(vertex.down_link, step_of(result, index), vertex.answerers));
  if (!vertex.member) return;
  down.kind = in_order() ? Exit::ordered_result : Exit::result;
  down.inlet = &vertex.inlet;
}

}  // namespace trainyard::packet
