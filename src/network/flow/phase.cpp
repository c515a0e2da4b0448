#include "network/flow/phase.hpp"

#include <algorithm>
#include <span>
#include <utility>

namespace trainyard::flow {
namespace {

double fraction(Share share) {
  return static_cast<double>(share.numerator) / static_cast<double>(share.denominator);
}

/// Collects what a phase asks of each link.
class PhaseBuilder {
 public:
  PhaseBuilder(const NetworkSettings& network, const Topology& topology)
      : mtu_(network.mtu), links_(topology.links()) {}

  Phase aggregation(const RoutedPlan& plan) {
    for (const AggregationTree& tree : plan.trees) {
      const size_t root = tree.vertices.size() - 1;
      for (size_t vertex = 0; vertex < root; ++vertex)
        for (const LinkId link : {tree.vertices[vertex].up, tree.vertices[vertex].down}) carry(link, 1);
      for (size_t card = 0; card < plan.members.size(); ++card) {
        std::vector<Route::Hop> hops;
        for (size_t vertex = card; vertex != root; vertex = tree.vertices[vertex].parent)
          hops.insert(hops.end(), {{tree.vertices[vertex].up}, {tree.vertices[vertex].down}});
        add_window(hops, {.packets = 1, .round_trip = one_way(hops)});
        phase_.transit = std::max(phase_.transit, transit(hops));
      }
      phase_.loop_hops = std::max(phase_.loop_hops, 2 * static_cast<double>(root));
    }
    gather_loads();
    return std::move(phase_);
  }

  Phase stage(const RoutedPlan& plan, std::span<const Channel> channels) {
    phase_.largest = &*std::max_element(
        channels.begin(), channels.end(),
        [](const Channel& a, const Channel& b) { return fraction(a.share) < fraction(b.share); });
    for (const Channel& channel : channels) phase_.rounds = std::max(phase_.rounds, channel.rounds);
    const std::vector<std::vector<const Channel*>> rings = find_rings(channels, plan.members.size());

    for (const Channel& channel : channels) {
      const std::vector<Route::Hop>& hops = channel.route.hops;
      const double packets = relative_packets(channel);
      for (const Route::Hop& hop : hops) carry(hop.link, packets * hop.share, hop.width);
      add_window(hops, {.packets = packets,
                        .min_trips = rings.empty() ? channel.rounds : 1.0,
                        .round_trip = one_way(hops) + channel.route.latency.in_ps()});
      phase_.transit = std::max(phase_.transit, transit(hops));
      phase_.loop_hops = std::max(phase_.loop_hops, length(hops));
    }
    for (const auto& ring : rings) add_chain(ring, 1, ring[0]->rounds);
    add_pipeline(plan, channels);
    gather_loads();
    for (const auto& ring : rings) time_ring(ring);
    return std::move(phase_);
  }

 private:
  static constexpr uint32_t no_loop = UINT32_MAX;

  /// Either a link's time, or how often a loop crosses it.
  struct Entry {
    LinkId link = 0;
    uint32_t loop = no_loop;
    double amount = 0;
  };

  double wire(LinkId link) const { return links_[link].bandwidth.time_for(mtu_).in_ps(); }

  static double length(std::span<const Route::Hop> hops) {
    double total = 0;
    for (const Route::Hop& hop : hops) total += hop.whole_share();
    return total;
  }

  /// One packet's time on an empty network.
  double one_way(std::span<const Route::Hop> hops) const {
    double total = 0;
    for (const Route::Hop& hop : hops)
      total += hop.whole_share() * (wire(hop.link) + links_[hop.link].latency.in_ps());
    return total;
  }

  /// What a stream of packets takes beyond its time on the slowest link.
  double transit(std::span<const Route::Hop> hops) const {
    double slowest = 0;
    for (const Route::Hop& hop : hops) slowest = std::max(slowest, hop.share * wire(hop.link));
    return one_way(hops) - slowest;
  }

  double relative_packets(const Channel& channel) const {
    const double largest = fraction(phase_.largest->share);
    return (largest > 0 ? fraction(channel.share) / largest : 1) * channel.rounds / phase_.rounds;
  }

  void carry(LinkId link, double packets, uint32_t width = 1) {
    entries_.push_back({link, no_loop, packets * wire(link)});
    phase_.hops += packets * width;
  }

  void cross(std::span<const Route::Hop> hops, double times) {
    for (const Route::Hop& hop : hops)
      entries_.push_back({hop.link, static_cast<uint32_t>(phase_.loops.size()), times * hop.whole_share()});
  }

  void add_window(std::span<const Route::Hop> hops, const Phase::Loop& loop) {
    cross(hops, 1);
    phase_.loops.push_back(loop);
    phase_.round_trip = std::max(phase_.round_trip, loop.packets * loop.round_trip);
  }

  /// A loop of `length` transfers, each of them the mean of `channels`.
  void add_chain(std::span<const Channel* const> channels, double length, double trips) {
    const double times = length / static_cast<double>(channels.size());
    double round_trip = 0;
    for (const Channel* channel : channels) {
      cross(channel->route.hops, times);
      round_trip += times * one_way(channel->route.hops);
    }
    phase_.loops.push_back({.min_trips = trips, .round_trip = round_trip});
  }

  /// The stage's rings, each with its first card's channels; none unless it consists of rings.
  static std::vector<std::vector<const Channel*>> find_rings(std::span<const Channel> channels,
                                                             size_t members) {
    std::vector<const Channel*> inbound(members);
    for (const Channel& channel : channels) {
      const Channel*& known = inbound[channel.to];
      if (known == nullptr) known = &channel;
      if (known->from != channel.from) return {};
    }
    std::vector<std::vector<const Channel*>> rings;
    for (MemberId first = 0; first < members; ++first) {
      if (inbound[first] == nullptr || inbound[first]->rounds == 1) continue;
      std::vector<const Channel*>& ring = rings.emplace_back();
      for (MemberId member = first; inbound[member] != nullptr; member = ring.back()->from)
        ring.push_back(std::exchange(inbound[member], nullptr));
    }
    return rings;
  }

  /// Transfers that feed each other add their transits along the longest chain.
  void add_pipeline(const RoutedPlan& plan, std::span<const Channel> channels) {
    const auto first = static_cast<size_t>(channels.data() - plan.channels.data());
    std::vector<double> arrival(channels.size());
    std::vector<uint32_t> depth(channels.size(), 1);
    std::vector<const Channel*> all;
    for (size_t index = 0; index < channels.size(); ++index) {
      const Channel& channel = channels[index];
      arrival[index] = transit(channel.route.hops);
      for (const uint32_t feeder : channel.fed_by) {
        arrival[index] = std::max(arrival[index], arrival[feeder - first] + one_way(channel.route.hops));
        depth[index] = std::max(depth[index], depth[feeder - first] + 1);
      }
      phase_.transit = std::max(phase_.transit, arrival[index]);
      all.push_back(&channel);
    }
    if (const uint32_t deepest = *std::max_element(depth.begin(), depth.end()); deepest > 1)
      add_chain(all, deepest, 1);
  }

  void gather_loads() {
    std::stable_sort(entries_.begin(), entries_.end(),
                     [](const Entry& a, const Entry& b) { return a.link < b.link; });
    for (const Entry& entry : entries_) {
      const auto end = static_cast<uint32_t>(phase_.crossings.size());
      if (phase_.loads.empty() || phase_.loads.back().link != entry.link)
        phase_.loads.push_back({entry.link, end, end});
      Phase::Load& load = phase_.loads.back();
      if (entry.loop == no_loop) {
        load.busy += entry.amount;
        phase_.busiest = std::max(phase_.busiest, load.busy);
      } else if (load.first_crossing < end && phase_.crossings.back().loop == entry.loop) {
        phase_.crossings.back().times += static_cast<float>(entry.amount);
      } else {
        phase_.crossings.push_back({entry.loop, static_cast<float>(entry.amount)});
        ++load.end_crossing;
      }
    }
  }

  void time_ring(std::span<const Channel* const> ring) {
    const auto count = static_cast<double>(ring.size());
    double busiest = 0;
    double transits = 0;
    for (const Channel* channel : ring) {
      double most = 0;
      for (const Route::Hop& hop : channel->route.hops)
        most = std::max(
            most,
            std::partition_point(phase_.loads.begin(), phase_.loads.end(), [&](const Phase::Load& load) {
              return load.link < hop.link;
            })->busy);
      busiest += most * phase_.rounds / channel->rounds;
      transits += transit(channel->route.hops);
    }
    const double part = static_cast<double>(ring[0]->rounds) / phase_.rounds / count;
    phase_.ring_busiest = std::max(phase_.ring_busiest, busiest * part);
    phase_.ring_transit = std::max(phase_.ring_transit, transits * part);
  }

  double mtu_;
  const std::vector<Link>& links_;
  std::vector<Entry> entries_;
  Phase phase_;
};

}  // namespace

std::vector<Phase> make_phases(const RoutedPlan& plan, const NetworkSettings& network,
                               const Topology& topology) {
  std::vector<Phase> phases;
  if (!plan.trees.empty()) phases.push_back(PhaseBuilder(network, topology).aggregation(plan));
  for (auto begin = plan.channels.begin(); begin != plan.channels.end();) {
    const auto end = std::find_if(begin, plan.channels.end(),
                                  [&](const Channel& channel) { return channel.stage != begin->stage; });
    phases.push_back(PhaseBuilder(network, topology).stage(plan, {begin, end}));
    begin = end;
  }
  return phases;
}

}  // namespace trainyard::flow
