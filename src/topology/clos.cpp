#include "topology/clos.hpp"

#include <fmt/compile.h>
#include <fmt/core.h>

#include <array>
#include <cmath>
#include <map>

namespace trainyard {
namespace {

/// Nodes are numbered tier by tier: cards, leaves, spines, cores. A cable is two links, up and then down, and
/// the cables that lead up from a node are adjacent.
class Clos final : public Topology {
 public:
  Clos(const Settings& settings, const ClosShape& shape)
      : shape_(shape),
        nics_(settings.cluster.nics_per_worker),
        workers_per_rack_(settings.cluster.workers_per_rack),
        pods_(divide_up(settings.cluster.racks, shape.racks_per_pod)),
        spray_(settings.network.routing == Routing::spray),
        first_leaf_(settings.cluster.workers() * nics_),
        first_spine_(first_leaf_ + settings.cluster.racks * shape.rails),
        first_core_(first_spine_ + pods_ * shape.spines) {
    const ClusterSettings& cluster = settings.cluster;
    const LinkSettings uplink{shape.uplink, cluster.uplink.latency};
    for (NodeId card = 0; card < first_leaf_; ++card)
      lay_cable(card, 0, cluster.link, cluster.rack_of(card / nics_));
    for (NodeId leaf = first_leaf_; leaf < first_spine_; ++leaf)
      for (uint32_t way = 0; way < shape.spines; ++way)
        lay_cable(leaf, way, uplink, (leaf - first_leaf_) / shape.rails);
    for (NodeId spine = first_spine_; pods_ > 1 && spine < first_core_; ++spine) {
      const RackId first_rack = (spine - first_spine_) / shape.spines * shape.racks_per_pod;
      const uint32_t racks = std::min(shape.racks_per_pod, cluster.racks - first_rack);
      for (uint32_t way = 0; way < shape.racks_per_pod; ++way)
        lay_cable(spine, way, uplink, first_rack + (spine + way) % racks);
    }
    for (LinkId link = 0; !cluster.link_bandwidth.empty() && link < links_.size(); ++link)
      if (const auto found = cluster.link_bandwidth.find(link_name(link));
          found != cluster.link_bandwidth.end()) {
        links_[link].bandwidth = found->second;
        if (links_[link].tier > 0) has_even_uplinks_ = false;
      }
    non_blocking_ = spray_ && carries_all_cards(0) && carries_all_cards(1);
  }

  const std::vector<Link>& links() const override { return links_; }

  bool is_non_blocking() const override { return non_blocking_; }

  // A bundle is all the links that lead up from one leaf, or from the spines of one pod; or back down.
  std::vector<LinkId> bundle(LinkId link) const override {
    const LinkId up = link - link % 2;
    const NodeId lower = links_[up].from;
    if (!bundled_ || lower < first_leaf_) return {link};
    const uint32_t switches = lower < first_spine_ ? 1 : shape_.spines;
    if (up != link_up(lower, 0) || (lower - first_spine_) % switches != 0) return {};
    std::vector<LinkId> all(size_t{switches} * ways_up(lower));
    for (LinkId way = 0; way < all.size(); ++way) all[way] = link + 2 * way;
    return all;
  }

  std::shared_ptr<const Topology> with_bundles() const override {
    if (!spray_ || !has_even_uplinks_) return nullptr;
    auto copy = std::make_shared<Clos>(*this);
    copy->bundled_ = true;
    return copy;
  }

  std::string node_name(NodeId node) const override {
    if (node < first_leaf_)
      return nics_ == 1 ? fmt::format(FMT_COMPILE("worker{}"), node)
                        : fmt::format(FMT_COMPILE("worker{}nic{}"), node / nics_, node % nics_);
    if (node < first_spine_) {
      const uint32_t leaf = node - first_leaf_;
      return shape_.rails == 1
                 ? fmt::format(FMT_COMPILE("rack{}"), leaf)
                 : fmt::format(FMT_COMPILE("rack{}rail{}"), leaf / shape_.rails, leaf % shape_.rails);
    }
    if (node >= first_core_) return fmt::format(FMT_COMPILE("core{}"), node - first_core_);
    if (shape_.spine_is_core) return "core";
    const uint32_t spine = node - first_spine_;
    return pods_ == 1
               ? fmt::format(FMT_COMPILE("spine{}"), spine)
               : fmt::format(FMT_COMPILE("pod{}spine{}"), spine / shape_.spines, spine % shape_.spines);
  }

  Route route(Endpoint from, Endpoint to, uint64_t flow_hash) const override {
    constexpr size_t longest_path = 6;
    Route result;
    std::vector<Route::Hop>& hops = result.hops;
    hops.reserve(longest_path);
    // Both ends climb in step, by the same choices, until they meet.
    NodeId source = card(from);
    NodeId target = card(to);
    std::array<LinkId, longest_path / 2> to_down{};
    std::array<size_t, longest_path / 2 + 1> tier_begins{};
    size_t tiers = 0;
    for (uint32_t paths = 1; source != target; tier_begins[++tiers] = hops.size()) {
      const uint32_t ways = ways_up(source);
      const uint32_t way = spray_ ? 0 : choose(flow_hash, ways);
      paths *= spray_ ? ways : 1;
      // The links that a sprayed route takes out of one tier are adjacent.
      for (uint32_t path = 0; path < (bundled_ ? 1 : paths); ++path)
        hops.push_back({link_up(source, way + path), bundled_ ? paths : 1, 1 / static_cast<double>(paths)});
      to_down[tiers] = link_up(target, 0) + 1 - link_up(source, 0);
      result.latency += links_[hops.back().link].latency * 2;
      source = parent(source, way);
      target = parent(target, way);
    }
    while (tiers-- > 0)
      for (size_t up = tier_begins[tiers + 1]; up-- > tier_begins[tiers];)
        hops.push_back({hops[up].link + to_down[tiers], hops[up].width, hops[up].share});
    return result;
  }

  AggregationTree aggregation_tree(std::span<const Endpoint> members, uint64_t flow_hash) const override {
    AggregationTree tree;
    auto& vertices = tree.vertices;
    for (const Endpoint& member : members) vertices.push_back({card(member)});
    for (size_t tier_begin = 0; vertices.size() - tier_begin > 1;) {
      const size_t tier_end = vertices.size();
      const uint32_t way = choose(flow_hash, ways_up(vertices[tier_begin].node));
      std::map<NodeId, uint32_t> vertex_of;
      for (size_t child = tier_begin; child < tier_end; ++child) {
        const NodeId node = vertices[child].node;
        const auto [above, is_new] = vertex_of.emplace(parent(node, way), vertices.size());
        if (is_new) vertices.push_back({above->first});
        vertices[child] = {node, above->second, link_up(node, way), link_up(node, way) + 1};
      }
      tier_begin = tier_end;
    }
    return tree;
  }

 private:
  /// Takes one choice out of `hash`, and leaves the rest of its bits for the next tier.
  static uint32_t choose(uint64_t& hash, uint32_t ways) {
    const auto way = static_cast<uint32_t>(hash % ways);
    hash /= ways;
    return way;
  }

  /// Whether each link between switches can take its even share of all the cards below it: upwards for
  /// `direction` 0, downwards for 1. Cables are laid from the bottom up.
  bool carries_all_cards(LinkId direction) const {
    std::vector<double> from_below(first_core_ + shape_.spines * shape_.racks_per_pod);
    for (LinkId up = 0; up < links_.size(); up += 2) {
      const NodeId lower = links_[up].from;
      const double capacity = links_[up + direction].bandwidth.bits_per_second;
      const double load = lower < first_leaf_ ? capacity : from_below[lower] / ways_up(lower);
      if (load > capacity * (1 + 1e-9)) return false;
      from_below[links_[up].to] += load;
    }
    return true;
  }

  NodeId card(Endpoint endpoint) const { return endpoint.worker * nics_ + endpoint.nic; }

  uint32_t ways_up(NodeId node) const {
    return node < first_leaf_ ? 1 : node < first_spine_ ? shape_.spines : shape_.racks_per_pod;
  }

  NodeId parent(NodeId node, uint32_t way) const {
    if (node < first_leaf_)
      return first_leaf_ + node / nics_ / workers_per_rack_ * shape_.rails + node % nics_ % shape_.rails;
    if (node < first_spine_)
      return first_spine_ + (node - first_leaf_) / shape_.rails / shape_.racks_per_pod * shape_.spines + way;
    return first_core_ + (node - first_spine_) % shape_.spines * shape_.racks_per_pod + way;
  }

  LinkId link_up(NodeId node, uint32_t way) const { return first_link_up_[node] + 2 * way; }

  void lay_cable(NodeId node, uint32_t way, const LinkSettings& cable, RackId rack) {
    if (way == 0) first_link_up_.push_back(static_cast<LinkId>(links_.size()));
    const uint8_t tier = node < first_leaf_ ? 0 : node < first_spine_ ? 1 : 2;
    links_.push_back({node, parent(node, way), cable.bandwidth, cable.latency, rack, tier, true});
    links_.push_back({parent(node, way), node, cable.bandwidth, cable.latency, rack, tier, false});
  }

  ClosShape shape_;
  uint32_t nics_;
  uint32_t workers_per_rack_;
  uint32_t pods_;
  bool spray_;
  bool bundled_ = false;
  bool has_even_uplinks_ = true;
  bool non_blocking_ = false;
  NodeId first_leaf_;
  NodeId first_spine_;
  NodeId first_core_;
  std::vector<Link> links_;
  std::vector<LinkId> first_link_up_;  ///< By node.
};

}  // namespace

std::unique_ptr<Topology> make_clos(const Settings& settings, const ClosShape& shape) {
  const double racks = settings.cluster.racks;
  const double pods = std::ceil(racks / shape.racks_per_pod);
  const double to_cards = 2 * racks * settings.cluster.workers_per_rack * settings.cluster.nics_per_worker;
  const double between_switches =
      2.0 * shape.spines * (racks * shape.rails + (pods > 1 ? pods * shape.racks_per_pod : 0));
  if (to_cards > max_links)
    throw TopologyError("cluster.racks",
                        fmt::format("the workers' cards need {:.0f} links, above the limit of "
                                    "{}; use fewer racks, workers or cards",
                                    to_cards, max_links));
  if (to_cards + between_switches > max_links)
    throw TopologyError("cluster.oversubscription",
                        fmt::format("this network needs {:.0f} links, above the limit of {}; raise "
                                    "cluster.uplink.bandwidth or cluster.oversubscription",
                                    to_cards + between_switches, max_links));
  return std::make_unique<Clos>(settings, shape);
}

}  // namespace trainyard
