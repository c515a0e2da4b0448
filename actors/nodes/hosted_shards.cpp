#include "actors/nodes/hosted_shards.hpp"

#include "core/stopwatch.hpp"
#include "experiment/experiment.hpp"

namespace trainyard::nodes {
namespace {

using namespace std::chrono_literals;
using Clock = WallLog::Clock;

/// Waking the other threads costs about as much as this many events.
constexpr uint64_t waking_cost = 1000;

/// How long a node goes on alone before it answers, so that the client can show progress.
constexpr Clock::duration longest_stretch = 50ms;

const Lease& checked(const Lease& lease) {
  expect(lease.shards <= max_shards && lease.first < lease.shards && lease.count > 0 &&
             lease.count <= lease.shards - lease.first,
         "it asks for shards that do not exist");
  expect(lease.wall_seconds >= 0 && lease.wall_seconds < 1e9, "its clock is wrong");
  return lease;
}

}  // namespace

HostedShards::HostedShards(ActorRuntime& runtime, const Lease& lease)
    : lease_(checked(lease)),
      settings_(read_settings(lease.settings)),
      topology_(make_topology(settings_)),
      partition_(settings_, *topology_, lease.shards),
      exchange_(lease.shards),
      team_(lease.count) {
  const std::chrono::duration<double> elapsed(lease.wall_seconds);
  const WallLog log(Clock::now() - std::chrono::duration_cast<Clock::duration>(elapsed), lease.wall_spans);
  for (uint32_t index = lease.first; lease.holds(index); ++index)
    seats_.push_back({std::make_unique<Shard>(runtime, settings_, *topology_, partition_, index,
                                              lease.priorities, exchange_, log),
                      std::make_unique<CommandCheck>(settings_, *topology_, partition_, index)});
}

TurnReport HostedShards::take_turn(TurnOrder order) {
  expect(last_.window <= order.previous && order.previous < order.window &&
             order.window <= std::min(next_, no_window / 2),
         "its window is out of turn");
  TurnReport report;
  // Shards count time from the last window that they saw, which for mail must be the one it was sent in.
  if (!order.parcels.empty() && last_.window != order.previous) run_window(order.previous, report);
  report.windows = 0;
  take_in(order);
  run_window(order.window, report);
  for (const Parcel& parcel : order.parcels)
    exchange_.batches_from(parcel.from, 1 - last_.side)[parcel.to].clear();

  const Clock::time_point deadline = Clock::now() + longest_stretch;
  while (report.reports.empty() && report.parcels.empty() && next_ < order.horizon && Clock::now() < deadline)
    run_window(next_, report);
  return report;
}

void HostedShards::take_in(TurnOrder& order) {
  for (Parcel& parcel : order.parcels) {
    expect(parcel.from < lease_.shards && !lease_.holds(parcel.from) && lease_.holds(parcel.to),
           "packets are for a shard that is not here");
    packet::Batch& batch = exchange_.batches_from(parcel.from, last_.side)[parcel.to];
    batch.clear();
    for (const auto& [at, step, packet] : parcel.crossings) {
      expect(packet.slot < settings_.network.slots, "a packet has an unknown slot");
      batch.add(at, step, packet);
    }
  }
  for (Bag& bag : order.commands) {
    expect(lease_.holds(bag.shard) && exchange_.commands()[bag.shard].letters.empty(),
           "commands are for a shard that is not here");
    seats_[bag.shard - lease_.first].check->check(order.window, bag.letters);
    exchange_.commands()[bag.shard].letters = std::move(bag.letters);
  }
}

void HostedShards::run_window(Window window, TurnReport& report) {
  last_ = {window, 1 - last_.side};
  const auto step = [this](uint32_t index) {
    Seat& seat = seats_[index];
    const Stopwatch work;
    try {
      seat.shard->prepare(last_);
      seat.status = seat.shard->run(last_);
    } catch (...) {
      seat.error = std::current_exception();
    }
    seat.seconds = work.seconds();
  };
  if (worth_threads_)
    team_.run(step);
  else
    for (uint32_t index = 0; index < lease_.count; ++index) step(index);

  TurnStatus status;
  for (uint32_t index = 0; index < lease_.count; ++index) {
    const Seat& seat = seats_[index];
    if (seat.error) std::rethrow_exception(seat.error);
    status.merge(seat.status);
    report.work_seconds += seat.seconds;
    gather(lease_.first + index, report);
  }
  worth_threads_ = status.events - status.busiest >= waking_cost;
  next_ = status.next;
  status.events += report.status.events;
  status.busiest += report.status.busiest;
  report.status = status;
  report.window = window;
  ++report.windows;
}

void HostedShards::gather(uint32_t shard, TurnReport& report) {
  if (std::vector<Letter>& letters = exchange_.reports(last_.side)[shard].letters; !letters.empty())
    report.reports.push_back({shard, std::exchange(letters, {})});
  const std::span<packet::Batch> batches = exchange_.batches_from(shard, last_.side);
  for (uint32_t to = 0; to < lease_.shards; ++to) {
    const std::span<const packet::Crossing> crossings = batches[to].crossings();
    if (lease_.holds(to) || crossings.empty()) continue;
    report.parcels.push_back({shard, to, {crossings.begin(), crossings.end()}});
    batches[to].clear();
  }
}

std::vector<ShardResult> HostedShards::results() {
  std::vector<ShardResult> results;
  results.reserve(seats_.size());
  for (Seat& seat : seats_) results.push_back(seat.shard->result());
  return results;
}

}  // namespace trainyard::nodes
