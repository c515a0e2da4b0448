#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <random>

#include "network/fabric.hpp"

namespace trainyard {
namespace {

/// Plays workers for communicators of every kind, which meet on one flow network: sizes from a packet to
/// billions, members that start late, priorities that change, and communicators closed half way.
class Crowd {
 public:
  explicit Crowd(uint32_t seed) : random_(seed), uses_priorities_(seed % 3 == 0) {
    settings_.cluster.racks = settings_.cluster.workers_per_rack = 3;
    settings_.cluster.link.bandwidth = settings_.cluster.uplink.bandwidth = Bandwidth::gbps(8);
    settings_.network = {.model = NetworkModel::flow, .mtu = 1000, .elements_per_packet = 1};
    settings_.network.slots = 16;
    topology_ = make_topology(settings_);
    fabric_ = make_control_fabric(settings_, *topology_, uses_priorities_);
    while (jobs_.size() < 4) open();
  }

  void play() {
    std::vector<Arrival> arrivals;
    while (!starts_.empty() || fabric_->next_time() != Time::never()) {
      if (!starts_.empty() && starts_.begin()->first <= fabric_->next_time()) {
        const auto next = starts_.extract(starts_.begin());
        start(next.key(), next.mapped().first, next.mapped().second);
        continue;
      }
      ASSERT_GE(fabric_->next_time(), now_);
      fabric_->advance(now_ = fabric_->next_time(), arrivals);
      for (const Arrival& arrival : arrivals) arrive(arrival);
      arrivals.clear();
    }
    for (const Job& job : jobs_)
      for (const size_t ended : job.ended) EXPECT_TRUE(job.is_closed || ended == collectives);
  }

 private:
  static constexpr size_t collectives = 5;

  struct Collective {
    uint64_t packets = 0;
    size_t members_started = 0;
    Time first_start = Time::never();
    Time last_start;
  };
  struct Job {
    std::vector<Collective> all;
    std::vector<size_t> ended;  ///< By member.
    bool is_closed = false;
  };

  uint32_t below(size_t count) { return random_() % count; }

  void open() {
    const auto id = static_cast<CommunicatorId>(jobs_.size());
    CommunicatorSpec spec{below(5) == 0 ? Operation::all_to_all : Operation::all_reduce};
    for (WorkerId worker = below(3); worker < 9; worker += 1 + below(4)) spec.members.push_back({0, worker});
    const std::string& algorithm = algorithms()[below(algorithms().size())].name;
    fabric_->open(id,
                  std::make_shared<RoutedPlan>(route_plan(spec, algorithm, id, 0, settings_, *topology_)));
    Job& job = jobs_.emplace_back();
    job.ended.resize(spec.members.size());
    while (job.all.size() < collectives) {
      const uint64_t packets = below(40) == 0 ? 3'000'000'000 : 1 + below(size_t{1} << below(13));
      job.all.push_back({packets});
      fabric_->declare(id, packets);
    }
    for (MemberId member = 0; member < job.ended.size(); ++member) plan_start(Time(), id, member);
  }

  void plan_start(Time earliest, CommunicatorId id, MemberId member) {
    starts_.insert({earliest + Time::us(below(2) == 0 ? 0 : below(500)), {id, member}});
  }

  void start(Time at, CommunicatorId id, MemberId member) {
    now_ = at;
    Job& job = jobs_[id];
    if (job.is_closed) return;
    if (below(150) == 0) {
      job.is_closed = true;
      return fabric_->close(at, id);
    }
    if (uses_priorities_ && below(3) == 0) fabric_->set_priority(at, id, below(3));
    Collective& collective = job.all[job.ended[member]];
    ++collective.members_started;
    collective.first_start = std::min(collective.first_start, at);
    collective.last_start = at;
    fabric_->start(at, id, member);
  }

  void arrive(const Arrival& arrival) {
    Job& job = jobs_[arrival.communicator];
    ASSERT_FALSE(job.is_closed);
    ASSERT_LT(job.ended[arrival.member], collectives);
    const Collective& collective = job.all[job.ended[arrival.member]++];
    EXPECT_EQ(collective.members_started, job.ended.size());
    EXPECT_GE(arrival.at, now_);
    EXPECT_GE(arrival.at, collective.last_start);
    // Each member takes in at least half the packets, at 1 us each.
    EXPECT_GE((arrival.at - collective.first_start).in_ps(), 0.5e6 * static_cast<double>(collective.packets));
    if (job.ended[arrival.member] < collectives) plan_start(arrival.at, arrival.communicator, arrival.member);
  }

  std::mt19937 random_;
  bool uses_priorities_;
  Settings settings_;
  std::shared_ptr<const Topology> topology_;
  std::unique_ptr<ControlFabric> fabric_;
  std::vector<Job> jobs_;
  std::multimap<Time, std::pair<CommunicatorId, MemberId>> starts_;
  Time now_;
};

TEST(FlowProperty, EveryMemberGetsItsDataOnceAndNoSoonerThanItsLinkAllows) {
  for (uint32_t seed = 0; seed < 1000 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Crowd(seed).play();
  }
}

}  // namespace
}  // namespace trainyard
