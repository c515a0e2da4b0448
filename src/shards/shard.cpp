#include "shards/shard.hpp"

#include <algorithm>

#include "core/causality.hpp"

namespace trainyard {

void TurnStatus::merge(const TurnStatus& other) {
  next = std::min(next, other.next);
  first_arrival = std::min(first_arrival, other.first_arrival);
  events += other.events;
  busiest = std::max(busiest, other.busiest);
}

Shard::Shard(const PacketSetup& setup, uint32_t index, Window window)
    : partition_(setup.partition),
      wires_(setup.settings, setup.topology, setup.partition, index, setup.priorities, window),
      mail_(index, setup.partition.shards()),
      wall_log_(setup.wall_clock) {}

void Shard::prepare(Turn turn) {
  const double began = wall_log_.begin();
  wires_.begin_window(turn.window, mail_.swap(turn.side, wires_), arrivals_[turn.side].found);
  log(began, WallSpan::Activity::window);
}

/// Leaves the first command at or after `end`, if any, at the front.
void Shard::run_commands(Window window, Time end) {
  const double began = wall_log_.begin();
  const Time start = partition_.start_of(window);
  auto command = commands_.begin();
  for (; command != commands_.end(); ++command) {
    if (command->kind == Command::Kind::declare) {
      command->session->declare(command->value);
      continue;
    }
    if (command->at >= end) break;
    if (command->at < start) throw CausalityError("a command to the network", start - command->at);
    const packet::Tick now = wires_.tick_of(command->at);
    wires_.run_workers_until(now);
    if (command->kind == Command::Kind::start)
      command->session->start(now, static_cast<MemberId>(command->value));
    else
      command->session->set_priority(std::min<uint64_t>(command->value, packet::Packet::max_priority));
  }
  commands_.erase(commands_.begin(), command);
  wall_log_.add(began, ActorKind::fabric, wires_.shard(), 0, WallSpan::Activity::message);
}

TurnStatus Shard::run(Turn turn, bool may_defer) {
  const double began = wall_log_.begin();
  TurnStatus status;
  status.events = status.busiest = wires_.events_left();
  if (!commands_.empty()) run_commands(turn.window, partition_.start_of(turn.window + 1));
  status.next = wires_.end_window(may_defer);
  if (!commands_.empty()) status.next = std::min(status.next, partition_.window_of(commands_.front().at));
  for (const Arrival& arrival : arrivals_[turn.side].found)
    status.first_arrival = std::min(status.first_arrival, partition_.window_of(arrival.at));
  log(began, WallSpan::Activity::window);
  return status;
}

uint64_t Shard::run_until(Turn turn, Time at) {
  const double began = wall_log_.begin();
  const size_t events = wires_.events_left();
  if (!commands_.empty()) run_commands(turn.window, at + Time::ps(1));
  if (!commands_.empty()) throw CausalityError("a pause of the network", commands_.front().at - at);
  wires_.run_all_until(wires_.tick_of(at));
  log(began, WallSpan::Activity::window);
  return events - wires_.events_left();
}

void Shard::begin_deferred() {
  const double began = wall_log_.begin();
  wires_.begin_deferred();
  log(began, WallSpan::Activity::window);
}

void Shard::finish_deferred() {
  const double began = wall_log_.begin();
  wires_.finish_deferred();
  log(began, WallSpan::Activity::window);
}

void Shard::take_arrivals(unsigned side, std::vector<Arrival>& arrivals) {
  std::vector<Arrival>& found = arrivals_[side].found;
  if (found.empty()) return;
  arrivals.insert(arrivals.end(), found.begin(), found.end());
  found.clear();
}

void Shard::waited(double seconds) {
  if (const double now = wall_log_.begin(); now >= 0) log(now - seconds, WallSpan::Activity::waiting);
}

void Shard::settle(PacketAccount& account) {
  account.accepted += wires_.take_accepted();
  wall_log_.move_to(account.wall_spans);
}

}  // namespace trainyard
