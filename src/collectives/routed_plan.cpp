#include "collectives/routed_plan.hpp"

#include <algorithm>
#include <cmath>

#include "collectives/plan_limits.hpp"
#include "core/draws.hpp"
#include "core/sorted.hpp"

namespace trainyard {
namespace {

/// The whole packets that hold `share` of `elements`, at least one.
uint64_t packets_for(Share share, uint64_t elements, uint32_t packet_elements) {
  const __uint128_t dividend = __uint128_t{elements} * share.numerator;
  const __uint128_t divisor = __uint128_t{share.denominator} * packet_elements;
  if (dividend <= divisor) return 1;
  // A 128-bit division is a library call.
  if (dividend >> 64 == 0) return (static_cast<uint64_t>(dividend) - 1) / static_cast<uint64_t>(divisor) + 1;
  return static_cast<uint64_t>((dividend - 1) / divisor) + 1;
}

/// For each stripe, each member's card. Wherever members have card numbers in common, a stripe uses the same
/// number on all of them, which on `rail` keeps it on one rail.
std::vector<std::vector<Endpoint>> stripe_cards(const std::vector<Member>& members,
                                                uint32_t nics_per_worker) {
  uint32_t stripes = nics_per_worker;
  uint32_t highest_first = 0;
  for (const Member& member : members) {
    stripes = std::min(stripes, member.nics);
    highest_first = std::max(highest_first, member.first_nic);
  }
  std::vector<std::vector<Endpoint>> cards(stripes);
  for (const Member& member : members) {
    const uint32_t first = std::min(highest_first, member.first_nic + member.nics - stripes);
    for (uint32_t nic = first; nic < first + stripes; ++nic)
      cards[nic % stripes].push_back({member.worker, nic % nics_per_worker});
  }
  return cards;
}

/// Estimates the hops of a large plan from a sample of its routes, since making them all would take seconds
/// and gigabytes.
uint64_t sampled_hops(const Plan& plan, const std::vector<std::vector<Endpoint>>& cards,
                      const Topology& topology) {
  constexpr size_t samples = 61;
  uint64_t hops = 0;
  for (const Stage& stage : plan.stages)
    for (size_t sample = 0; stage.size() >= 16 * samples && sample < samples; ++sample) {
      const Transfer& transfer = stage[sample * stage.size() / samples];
      hops += topology.route(cards[0][transfer.from], cards[0][transfer.to], 0).hops.size() * stage.size();
    }
  return hops / samples * cards.size();
}

}  // namespace

uint64_t RoutedPlan::packets(const Channel& channel, uint64_t elements) const {
  const uint64_t useful = packets_for(channel.share, elements, packet_elements);
  if (efficiency == 1) return useful;
  // The margin keeps a quotient that is whole but for rounding from gaining a packet.
  return static_cast<uint64_t>(
      std::min(std::ceil(static_cast<double>(useful) / efficiency * (1 - 1e-15)), 0x1p62));
}

uint64_t RoutedPlan::tree_packets(uint64_t elements) const {
  return packets_for({1, std::max<size_t>(trees.size(), 1)}, elements, packet_elements);
}

std::vector<bool> RoutedPlan::receivers() const {
  std::vector<bool> receives(members.size(), !trees.empty());
  for (const Channel& channel : channels) receives[channel.to] = true;
  return receives;
}

std::vector<LinkId> RoutedPlan::links() const {
  std::vector<LinkId> used;
  for (const AggregationTree& tree : trees)
    for (size_t vertex = 0; vertex + 1 < tree.vertices.size(); ++vertex)
      used.insert(used.end(), {tree.vertices[vertex].up, tree.vertices[vertex].down});
  for (const Channel& channel : channels)
    for (const Route::Hop& hop : channel.route.hops) used.push_back(hop.link);
  sort_uniquely(used);
  return used;
}

std::vector<NodeId> RoutedPlan::switches(const Topology& topology) const {
  std::vector<NodeId> used;
  for (const AggregationTree& tree : trees)
    for (size_t vertex = members.size(); vertex < tree.vertices.size(); ++vertex)
      used.push_back(tree.vertices[vertex].node);
  for (const LinkId named : trees.empty() ? links() : std::vector<LinkId>())
    for (const LinkId link : topology.bundle(named))
      if (const Link& ends = topology.links()[link]; ends.tier > 0 || !ends.upward) used.push_back(ends.from);
  sort_uniquely(used);
  return used;
}

RoutedPlan route_plan(const CommunicatorSpec& spec, const std::string& algorithm, JobId job, uint32_t index,
                      const Settings& settings, const Topology& topology) {
  const Plan plan = make_plan(spec, algorithm, settings.cluster);
  const auto cards = stripe_cards(spec.members, settings.cluster.nics_per_worker);
  const auto stripes = static_cast<uint32_t>(cards.size());
  const Draws draws(settings.seed, Purpose::routing);
  RoutedPlan routed{.members = spec.members,
                    .packet_elements = settings.network.packet_elements(),
                    .efficiency = settings.collective.efficiency};

  for (uint32_t stripe = 0; plan.in_network && stripe < stripes; ++stripe)
    routed.trees.push_back(topology.aggregation_tree(cards[stripe], draws.bits({job, index, 0, stripe})[0]));

  const bool sprayed = settings.network.routing == Routing::spray;
  check_plan_hops(sampled_hops(plan, cards, topology), spec.members.size(), sprayed);
  uint64_t hops = 0;
  for (uint32_t stage = 0; stage < plan.stages.size(); ++stage) {
    const auto first_channel = static_cast<uint32_t>(routed.channels.size());
    for (const Transfer& transfer : plan.stages[stage])
      for (uint32_t stripe = 0; stripe < stripes; ++stripe) {
        // Two cards keep one connection, and so one path, through all stages.
        const uint64_t hash =
            draws.bits({job, index, uint64_t{transfer.from} << 32 | transfer.to, stripe})[0];
        Channel channel{transfer, stage,
                        topology.route(cards[stripe][transfer.from], cards[stripe][transfer.to], hash)};
        channel.share.denominator *= stripes;
        for (uint32_t& feeder : channel.fed_by) feeder = first_channel + feeder * stripes + stripe;
        check_plan_hops(hops += channel.route.hops.size(), spec.members.size(), sprayed);
        routed.channels.push_back(std::move(channel));
      }
  }
  return routed;
}

}  // namespace trainyard
