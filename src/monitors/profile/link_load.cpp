#include "monitors/profile/link_load.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace trainyard {

LinkLoad::LinkLoad(const Topology& topology, uint32_t packet_bytes, Interval window)
    : topology_(topology),
      packet_bits_(8.0 * packet_bytes),
      window_(window),
      packets_(topology.links().size()) {}

void LinkLoad::add(const ChunkRecord& chunk) {
  if (chunk.sending.end < window_.begin || chunk.sending.begin >= window_.end) return;
  spread(chunk.sending);
  const RoutedPlan& plan = *chunk.plan;
  for (const AggregationTree& tree : plan.trees) {
    const auto packets = static_cast<double>(plan.tree_packets(chunk.elements));
    for (size_t vertex = 0; vertex + 1 < tree.vertices.size(); ++vertex) {
      book(tree.vertices[vertex].up, packets);
      book(tree.vertices[vertex].down, packets);
    }
  }
  for (const Channel& channel : plan.channels) {
    const auto packets = static_cast<double>(plan.packets(channel, chunk.elements) * channel.rounds);
    for (const Route::Hop& hop : channel.route.hops)
      for (const LinkId link : topology_.bundle(hop.link)) book(link, packets * hop.share);
  }
}

void LinkLoad::spread(Interval time) {
  time.end = std::max(time.end, time.begin + Time::ps(1));
  const Time begin = std::max(time.begin, window_.begin) - window_.begin;
  const Time end = std::min(time.end, window_.end) - window_.begin;
  while (end > width_ * bins) widen();
  const double length = (time.end - time.begin).in_ps();
  first_bin_ = static_cast<size_t>(begin.ticks() / width_.ticks());
  shares_.clear();
  for (Time edge = width_ * first_bin_; edge < end; edge += width_)
    shares_.push_back((std::min(end, edge + width_) - std::max(begin, edge)).in_ps() / length);
}

void LinkLoad::book(LinkId link, double packets) {
  std::vector<double>& row = packets_[link];
  row.resize(bins);
  for (size_t bin = 0; bin < shares_.size(); ++bin) row[first_bin_ + bin] += packets * shares_[bin];
}

void LinkLoad::widen() {
  width_ += width_;
  for (std::vector<double>& row : packets_)
    for (size_t bin = 0; bin < row.size(); ++bin)
      row[bin] = bin < bins / 2 ? row[2 * bin] + row[2 * bin + 1] : 0;
}

std::vector<Counter> LinkLoad::counters() const {
  std::vector<std::pair<double, LinkId>> busiest;
  for (LinkId link = 0; link < packets_.size(); ++link) {
    const double packets = std::accumulate(packets_[link].begin(), packets_[link].end(), 0.0);
    if (packets > 0) busiest.emplace_back(-packets / topology_.links()[link].bandwidth.bits_per_second, link);
  }
  std::sort(busiest.begin(), busiest.end());
  busiest.resize(std::min(busiest.size(), links_shown));

  std::vector<Counter> counters;
  for (const auto& entry : busiest) {
    const LinkId link = entry.second;
    Counter counter{topology_.link_name(link), "Gbps"};
    for (size_t bin = 0; bin <= bins; ++bin) {
      const double bits = bin < bins ? packets_[link][bin] * packet_bits_ : 0;
      const double gbps = std::round(bits / width_.seconds() / 1e3) / 1e6;
      if (counter.steps.empty() || counter.steps.back().second != gbps)
        counter.steps.emplace_back(window_.begin + width_ * bin, gbps);
    }
    counters.push_back(std::move(counter));
  }
  return counters;
}

}  // namespace trainyard
