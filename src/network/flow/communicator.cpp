#include "network/flow/communicator.hpp"

#include "network/flow/trains.hpp"
#include "network/start_gate.hpp"

namespace trainyard::flow {
namespace {

// Each is some milliseconds of work. The cost of one fluid for the whole grows with neither size nor rounds.
constexpr double max_bookings = 200'000;
constexpr uint64_t max_transfers = 20'000;

/// Transfers follow packets less closely than trains do, unless shares are this many windows long. It takes
/// more where a member sends several shares at once.
constexpr uint64_t least_windows_in_ring = 1;
constexpr uint64_t least_windows = 8;

constexpr size_t max_sizes_kept = 4096;

}  // namespace

Communicator::Communicator(CommunicatorId number, std::shared_ptr<const RoutedPlan> routed,
                           const NetworkSettings& network, const Topology& topology)
    : id(number),
      plan(std::move(routed)),
      network_(network),
      topology_(topology),
      phases_(make_phases(*plan, network, topology)),
      // Aggregation and single sends are steady, and only fluids lose packets.
      has_lanes_(plan->trees.empty() && StartGate(*plan).receivers().size() > 1 &&
                 network.loss_probability == 0),
      members_drift_(has_lanes_ && !is_ring()) {}

Size& Communicator::take_size(bool keep_others) {
  const uint64_t elements = declared_.front();
  declared_.pop();
  if (latest_size_ != nullptr && latest_size_->elements == elements) return *latest_size_;
  if (sizes_.size() > max_sizes_kept && !keep_others) sizes_.clear();
  Size& size = *(latest_size_ = &sizes_[elements]);
  if (size.elements == elements) return size;
  size.elements = elements;
  for (const Phase& phase : phases_) size.demands.push_back(make_demand(phase, *plan, elements, network_));
  size.suits_trains =
      has_lanes_ && Trains::bookings(*plan, elements, network_.slots, priority != 0) <= max_bookings;
  size.suits_transfers = has_lanes_ && suits_transfers(elements, size.suits_trains);
  return size;
}

bool Communicator::suits_transfers(uint64_t elements, bool suits_trains) const {
  const uint64_t least_share =
      network_.slots * (is_ring() || !suits_trains ? least_windows_in_ring : least_windows);
  uint64_t transfers = 0;
  for (const Channel& channel : plan->channels) {
    const bool is_signal = channel.share.numerator == 0;
    if (!channel.fed_by.empty() || (!is_signal && plan->packets(channel, elements) < least_share))
      return false;
    transfers += channel.rounds;
  }
  return transfers <= max_transfers;
}

const LanePlan& Communicator::lanes() {
  if (!lanes_) lanes_.emplace(*plan, members_drift_, network_, topology_);
  return *lanes_;
}

}  // namespace trainyard::flow
