#include "shards/window_loop.hpp"

#include <algorithm>
#include <utility>

#include "core/causality.hpp"

namespace trainyard {
namespace {

/// Threads meet once a window, which costs about as much as this many events.
constexpr uint64_t meeting_cost = 48;

/// Fewer windows than this do not pay for waking threads.
constexpr Window least_parallel_windows = 8;

/// Places in the budget, for as long as it lives.
class Loan {
 public:
  Loan(ThreadBudget& budget, uint32_t wanted)
      : budget_(budget), count_(wanted > 0 ? budget.borrow(wanted) : 0) {}
  ~Loan() {
    if (count_ > 0) budget_.give_back(count_);
  }
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;

  uint32_t count() const { return count_; }

 private:
  ThreadBudget& budget_;
  uint32_t count_;
};

}  // namespace

void ThreadPolicy::observe(const StintCounts& stint, uint32_t threads) {
  sample_.windows += stint.windows;
  sample_.spare_events += stint.events - stint.critical_events;
  sample_.seconds += stint.seconds;
  sample_.working_seconds += stint.seconds * threads - stint.waiting_seconds;
  if (sample_.windows < Stint::most_windows) return;
  const Sample sample = std::exchange(sample_, {});
  // Threads that mostly wait for each other, as on a busy machine, are rested for ever longer.
  if (sample.seconds > 0) {
    misses_ = sample.seconds > 0.9 * sample.working_seconds ? std::min(misses_ + 1, 10U) : 0;
    if (misses_ > 2) rest_ = 1U << (misses_ - 2);
  }
  wanted_ = rest_ == 0 && sample.spare_events >= meeting_cost * sample.windows;
  if (rest_ > 0) --rest_;
}

void WindowLoop::run_stint(Stint& stint) {
  const auto shards = static_cast<uint32_t>(shards_.size());
  const bool forced = setup_.force_parallel && shards > 1;
  const bool wanted = !forced && shards > 1 && policy_.wants_threads() &&
                      stint.limit - position_.next() >= least_parallel_windows;
  const Loan loan(setup_.threads, wanted ? shards - 1 : 0);
  const uint32_t threads = forced ? shards : loan.count() + 1;
  // The threads that it could not get may have been busy for only a moment, so it soon asks again.
  const uint64_t windows_alone = wanted ? least_parallel_windows : Stint::most_windows;
  threads > 1 ? stint.run_together(team_, threads) : stint.run_alone(windows_alone);

  const StintCounts& counts = stint.counts;
  policy_.observe(counts, threads);
  account_.windows += counts.windows;
  account_.parallel_windows += threads > 1 ? counts.windows : 0;
  account_.events += counts.events;
  account_.critical_events += counts.critical_events;
  account_.helper_seconds += counts.helper_seconds;
  account_.waiting_seconds += counts.waiting_seconds;
}

void WindowLoop::run(HostSide& hosts, Time until) {
  const Partition& partition = setup_.partition;
  const Window limit = until < partition.start_of(no_window / 2) ? partition.window_of(until) : no_window;
  Stint stint{partition, hosts, shards_, until, limit, position_, arrivals_};
  position_.hosts_next = stint.hosts_window();
  if (position_.next() < limit) run_stint(stint);
  // More may yet happen in the window that holds `until`, so only the hosts enter it.
  if (!stint.stopped_short && position_.next() == limit && position_.hosts_next != no_window)
    hosts.run_before(until + Time::ps(1));
}

std::vector<Arrival> WindowLoop::pause(Time at) {
  const Window window = setup_.partition.window_of(at);
  check_not_past(position_, window);
  if (window > next())
    throw CausalityError("a packet before a pause", at - setup_.partition.start_of(next() + 1));
  std::vector<Arrival> arrivals;
  const Turn turn = position_.begin_turn(window);
  for (Shard* shard : shards_) shard->prepare(turn);
  uint64_t busiest = 0;
  for (Shard* shard : shards_) {
    const uint64_t events = shard->run_until(turn, at);
    account_.events += events;
    busiest = std::max(busiest, events);
    shard->take_arrivals(turn.side, arrivals);
  }
  account_.critical_events += busiest;
  const Turn delivery = position_.begin_turn(window);
  for (Shard* shard : shards_) shard->prepare(delivery);
  find_next();
  return arrivals;
}

void WindowLoop::find_next() {
  position_.shards_next = no_window;
  for (Shard* shard : shards_)
    position_.shards_next = std::min(position_.shards_next, shard->wires().next_window());
}

void WindowLoop::set_shards(std::vector<Shard*> shards) {
  shards_ = std::move(shards);
  account_.shards = std::max<uint32_t>(account_.shards, shards_.size());
  std::vector<const PacketMail*> mail;
  mail.reserve(shards_.size());
  for (Shard* shard : shards_) mail.push_back(&shard->mail());
  for (Shard* shard : shards_) shard->mail().connect(mail);
  find_next();
}

}  // namespace trainyard
