#include "shards/stint.hpp"

#include "core/errors.hpp"

namespace trainyard {

void check_not_past(const Position& position, Window window) {
  if (window <= position.ended || window < position.begun)
    throw RunError("the packet network has work in a window that is past; this is a fault in trainyard");
}

Window Stint::hosts_window() const {
  const Time next = hosts.next_time();
  return next > until ? no_window : partition.window_of(next);
}

void Stint::announce(unsigned side) {
  for (Shard* shard : shards) shard->take_arrivals(side, arrivals);
  if (!arrivals.empty()) hosts.expect(arrivals);
  arrivals.clear();
}

void Stint::run_alone(uint64_t windows) {
  while (counts.windows < windows && position.next() < limit) {
    const Window window = position.next();
    check_not_past(position, window);
    if (position.hosts_due()) {
      stopped_short = !hosts.run_before(partition.start_of(window + 1));
      if (stopped_short) return;
      position.hosts_next = hosts_window();
    }
    TurnStatus status;
    if (position.shards_next <= window) {
      const Turn turn = position.begin_turn(window);
      for (Shard* shard : shards) shard->prepare(turn);
      for (Shard* shard : shards) status.merge(shard->run(turn, false));
      position.ended = window;
      position.shards_next = status.next;
      if (status.first_arrival != no_window) {
        announce(turn.side);
        position.hosts_next = hosts_window();
      }
    }
    counts.count(status);
  }
}

}  // namespace trainyard
