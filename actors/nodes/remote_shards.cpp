#include "actors/nodes/remote_shards.hpp"

#include <fmt/core.h>

#include "core/stopwatch.hpp"
#include "experiment/experiment.hpp"

namespace trainyard::nodes {

uint32_t deal_shards(Fleet& fleet, uint32_t racks) {
  const uint32_t most = std::min(racks, max_shards);
  uint32_t dealt = 0;
  for (uint32_t round = 0; round < most; ++round)
    for (Fleet::Node& node : fleet.nodes)
      if (dealt < most && round < std::max(node.line->welcome().free_threads, 1U)) {
        ++node.record.shards;
        ++dealt;
      }
  return dealt;
}

RemoteShards::RemoteShards(Fleet& fleet, Home home, Lease terms) : fleet_(fleet), home_(std::move(home)) {
  terms.settings = settings_yaml(home_.settings);
  terms.shards = home_.partition.shards();
  for (Fleet::Node& node : fleet.nodes) {
    if (node.record.shards == 0) continue;
    terms.first = static_cast<uint32_t>(host_of_shard_.size());
    terms.count = node.record.shards;
    host_of_shard_.insert(host_of_shard_.end(), terms.count, hosts_.size());
    hosts_.push_back({node, terms});
    node.line->ask(Question::open_shards, encode(terms));
  }
  for (Host& host : hosts_) host.node.line->answer();
  const ClusterSettings& cluster = home_.settings.cluster;
  for (RackId rack = 0; rack < cluster.racks; ++rack)
    hosts_[host_of_shard_[home_.partition.shard_of_rack(rack)]].node.record.workers +=
        cluster.workers_per_rack;
}

TurnStatus RemoteShards::run(Turn turn) {
  if (reached_ < turn.window) {
    look_up_now_and_then();
    const Stopwatch waiting;
    ask(turn.window);
    await_reports();
    waiting_seconds_ += waiting.seconds();
  }
  // A node that has gone on alone has its report kept until the loop is there too.
  return reached_ > turn.window ? TurnStatus{.next = reached_} : deliver_reports(turn);
}

void RemoteShards::ask(Window window) {
  const std::span<Mailbag> commands = home_.exchange.commands();
  for (uint32_t shard = 0; shard < commands.size(); ++shard)
    if (!commands[shard].letters.empty())
      hosts_[host_of_shard_[shard]].order.commands.push_back(
          {shard, std::exchange(commands[shard].letters, {})});

  Window horizon = home_.control.next_window();
  size_t asked = 0;
  for (Host& host : hosts_) {
    host.asked = host.next <= window || !host.order.commands.empty() || !host.order.parcels.empty();
    if (host.asked)
      ++asked;
    else
      horizon = std::min(horizon, host.next);
  }
  for (Host& host : hosts_) {
    if (!host.asked) continue;
    host.order.previous = reached_;
    host.order.window = window;
    host.order.horizon = asked == 1 ? horizon : window + 1;
    host.node.line->ask(Question::take_turn, encode(host.order));
  }
  reached_ = window;
}

void RemoteShards::await_reports() {
  uint64_t windows = 1;
  for (Host& host : hosts_) {
    if (!host.asked) continue;
    const TurnReport& report = host.report.emplace(host.node.line->answer_as<TurnReport>());
    expect(report.window == host.order.window ||
               (report.window > host.order.window && report.window < host.order.horizon),
           "its window is out of turn");
    host.order = {};
    host.next = report.status.next;
    reached_ = report.window;
    windows = report.windows;
    NodeRecord& record = host.node.record;
    ++record.round_trips;
    record.windows += report.windows;
    record.events += report.status.events;
    record.busy_seconds += report.work_seconds;
  }
  windows_ += windows;
}

TurnStatus RemoteShards::deliver_reports(Turn turn) {
  TurnStatus status;
  for (Host& host : hosts_) {
    status.next = std::min(status.next, host.next);
    if (!host.report) continue;
    status.merge(host.report->status);
    for (Bag& bag : host.report->reports) {
      expect(host.lease.holds(bag.shard), "it reports for another node's shard");
      for (const Letter& letter : bag.letters)
        expect(std::holds_alternative<msg::Arrived>(letter.message), "it is no report");
      home_.exchange.reports(turn.side)[bag.shard].letters = std::move(bag.letters);
    }
    for (Parcel& parcel : host.report->parcels) {
      expect(parcel.to < host_of_shard_.size(), "packets are for an unknown shard");
      hosts_[host_of_shard_[parcel.to]].order.parcels.push_back(std::move(parcel));
    }
    host.report.reset();
  }
  return status;
}

// A node without work is asked nothing, but its loss must be noticed all the same.
void RemoteShards::look_up_now_and_then() {
  const auto now = WallLog::Clock::now();
  if (now < next_look_) return;
  next_look_ = now + std::chrono::milliseconds(100);
  for (Host& host : hosts_) host.node.line->check();
  home_.tick();
}

std::vector<ShardResult> RemoteShards::finish() {
  for (Host& host : hosts_) host.node.line->ask(Question::close_shards, {});
  std::vector<ShardResult> results;
  double work_seconds = 0;
  for (Host& host : hosts_) {
    for (ShardResult& result : host.node.line->answer_as<std::vector<ShardResult>>())
      results.push_back(std::move(result));
    host.node.record.bytes_sent = host.node.line->bytes_sent();
    host.node.record.bytes_received = host.node.line->bytes_received();
    work_seconds += host.node.record.busy_seconds;
  }
  const double per_window = 1e6 / static_cast<double>(std::max<uint64_t>(windows_, 1));
  if (waiting_seconds_ > work_seconds)
    fleet_.note = fmt::format(
        "this run's windows are too short to gain from a network: on average one held {:.1f} us of work and "
        "took {:.1f} us on the nodes. The results are right, but come sooner without --nodes",
        work_seconds * per_window, waiting_seconds_ * per_window);
  return results;
}

}  // namespace trainyard::nodes
