#include "actors/shard.hpp"

#include "actors/spawn.hpp"

namespace trainyard {

Shard::Shard(ActorRuntime& runtime, const Settings& settings, const Topology& topology,
             const Partition& partition, uint32_t index, bool priorities, Exchange& exchange,
             WallLog wall_log, const std::shared_ptr<packet::ThreadGroup>& group)
    : partition_(partition),
      index_(index),
      exchange_(exchange),
      mail_(exchange, index, partition.shards(), group.get()),
      fabric_(settings, topology, partition, index, priorities, group),
      office_(runtime, index, settings.cluster.workers(), std::move(wall_log)) {
  spawn_fabric(office_, fabric_);
}

void Shard::prepare(Turn turn) {
  const double began = clock();
  fabric_.begin_window(turn.window, mail_.swap(turn.side, fabric_), arrivals_);
  log(began, WallSpan::Activity::window);
}

TurnStatus Shard::run(Turn turn) {
  const double began = clock();
  TurnStatus status{.events = fabric_.window_events()};
  Mailbag& commands = exchange_.commands()[index_];
  const bool has_messages = !commands.letters.empty() || office_next_ <= turn.window;
  if (has_messages) {
    office_.close_until(partition_.start_of(turn.window));
    office_.take_in(commands);
    status.events += office_.deliver_until(partition_.start_of(turn.window + 1));
  }
  status.next = fabric_.finish_window(turn.may_leave_some);

  // Workers hear of arrivals at the window's last instant, so that their reports leave with it.
  if (!arrivals_.empty()) {
    const Time end = partition_.start_of(turn.window + 1);
    const std::span<Mailbag> reports = exchange_.reports(turn.side).subspan(index_, 1);
    office_.use_mailbags(reports);
    announce_arrivals(office_, end - Time::ps(1), arrivals_);
    status.events += office_.deliver_until(end);
    for (const Letter& report : reports.front().letters)
      status.control_next = std::min(status.control_next, partition_.window_of(report.stamp.at));
  }
  if (has_messages || !arrivals_.empty()) office_next_ = partition_.window_of(office_.next_time());
  arrivals_.clear();
  status.next = std::min(status.next, office_next_);
  status.busiest = status.events;
  log(began, WallSpan::Activity::window);
  return status;
}

void Shard::begin_leftovers() {
  const double began = clock();
  fabric_.begin_leftovers();
  log(began, WallSpan::Activity::window);
}

void Shard::finish_leftovers() {
  const double began = clock();
  fabric_.finish_leftovers();
  log(began, WallSpan::Activity::window);
}

void Shard::waited(double seconds) {
  if (office_.wall_log().on()) log(office_.wall_log().now() - seconds, WallSpan::Activity::waiting);
}

void Shard::log(double began, WallSpan::Activity activity) {
  if (office_.wall_log().on()) office_.wall_log().add(began, ActorKind::shard, index_, 0, activity);
}

ShardResult Shard::result() {
  return {fabric_.counts(), office_.delivered(), office_.wall_log().spans()};
}

}  // namespace trainyard
