#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <random>
#include <set>

#include "core/sorted.hpp"
#include "network/flow/flow_fabric.hpp"
#include "network/flow/stream.hpp"

namespace trainyard {
namespace {

using Mode = flow::Stream::Mode;

constexpr size_t collectives = 5;

/// All that one communicator's members will do, drawn ahead so that it does not depend on the network.
struct Job {
  struct Start {
    Time delay;  ///< After the member's previous arrival, or a sender's previous start.
    std::optional<uint32_t> priority;
  };
  std::shared_ptr<const RoutedPlan> plan;
  std::vector<LinkId> links;
  bool is_send = false;
  Time opens;
  Time closes = Time::never();
  std::vector<uint64_t> sizes;
  std::vector<std::vector<Start>> starts;  ///< By member and collective.
};

/// Jobs of every kind. Most keep to one of three pairs of racks, so that several islands form.
class Scenario {
 public:
  Scenario(uint32_t seed, NetworkModel model) : priorities(seed % 3 == 0), random_(seed) {
    settings.cluster.racks = 6;
    settings.cluster.workers_per_rack = 3;
    settings.cluster.link.bandwidth = settings.cluster.uplink.bandwidth = Bandwidth::gbps(7);
    settings.network = {.model = model, .mtu = 1000, .slots = 16, .elements_per_packet = 1};
    if (seed % 5 == 0) {
      settings.cluster.topology = "leaf_spine";
      settings.network.routing = Routing::spray;
    }
    if (seed % 11 == 0) {
      settings.network.loss_probability = 0.001;
      settings.network.retransmission_timeout = Time::us(100);
    }
    topology = make_topology(settings);
    // One fluid makes fluids of all that it meets, and one small collective makes trains of them.
    for (Time opens; jobs.size() < 9; opens += delay()) add_job(opens, seed % 2 == 0, seed % 4 == 1);
  }

  /// Ids are sparse, as an island sees them.
  static CommunicatorId id_of(size_t job) { return 1000 + job * 77'777; }
  static size_t job_of(CommunicatorId id) { return (id - 1000) / 77'777; }

  bool priorities;
  Settings settings;
  std::shared_ptr<const Topology> topology;
  std::vector<Job> jobs;

 private:
  uint32_t below(size_t count) { return random_() % count; }
  Time delay() { return Time::ps(1 + below(400'000'000)); }

  void add_job(Time opens, bool with_fluids, bool only_large) {
    Job job{.is_send = with_fluids && below(5) == 0, .opens = opens};
    CommunicatorSpec spec{below(4) == 0 ? Operation::all_to_all : Operation::all_reduce};
    const WorkerId first = below(10) == 0 ? 3 : 6 * below(3);
    for (WorkerId worker = below(3); worker < 6; worker += 1 + below(3))
      spec.members.push_back({0, first + worker});
    if (job.is_send) spec = {Operation::send, {spec.members.front(), spec.members.back()}};
    std::string algorithm = below(3) == 0 ? "ring" : algorithms()[below(algorithms().size())].name;
    if (!with_fluids && algorithm == "switchml") algorithm = "ring";
    job.plan = std::make_shared<RoutedPlan>(route_plan(spec, algorithm, jobs.size(), 0, settings, *topology));
    job.links = job.plan->links();
    if (below(3) == 0) job.closes = opens + delay() * 8;
    while (job.sizes.size() < collectives)
      job.sizes.push_back(only_large ? 800 + below(1000) : 1 + below(size_t{8} << below(8)));
    job.starts.resize(job.is_send ? 1 : spec.members.size());
    for (std::vector<Job::Start>& starts : job.starts)
      while (starts.size() < collectives) {
        starts.push_back({starts.empty() || below(2) == 0 ? delay() : Time()});
        if (priorities && below(3) == 0) starts.back().priority = below(3);
      }
    jobs.push_back(std::move(job));
  }

  std::mt19937 random_;
};

/// How often each state was moved, by merges or by splits.
struct Moved {
  std::map<Mode, int> modes;
  int waiting_sends = 0;
  int trains_with_priority = 0;
  int with_work_due = 0;
};
struct Coverage {
  Moved merges;
  Moved splits;
};

/// Plays a scenario on one fabric or, if given `coverage` to fill in, on fabrics that merge and split.
class Player {
 public:
  using Arrivals = std::map<std::pair<size_t, MemberId>, std::vector<Time>>;  ///< By job and member.

  Player(const Scenario& scenario, Coverage* coverage) : scenario_(scenario), coverage_(coverage) {
    for (size_t job = 0; job < scenario.jobs.size(); ++job) {
      actions_.insert({scenario.jobs[job].opens, job, Kind::open});
      if (scenario.jobs[job].closes != Time::never())
        actions_.insert({scenario.jobs[job].closes, job, Kind::close});
    }
  }

  Arrivals play() {
    for (Time now, next; (next = next_time()) != Time::never();) {
      EXPECT_GE(next, now);
      if (coverage_ != nullptr && random_() % 4 == 0) {
        if (next > now && random_() % 2 == 0) now += Time::ps(random_() % (next - now).ticks());
        regroup(now);
      } else if (now = next; !actions_.empty() && actions_.begin()->at == now) {
        act(actions_.extract(actions_.begin()).value());
      } else {
        advance(now);
      }
    }
    return arrivals_;
  }

 private:
  enum class Kind : uint8_t { open, start, close };
  struct Action {
    Time at;
    size_t job = 0;
    Kind kind = Kind::open;
    MemberId member = 0;
    size_t collective = 0;

    friend auto operator<=>(const Action&, const Action&) = default;
  };
  using FabricPointer = std::shared_ptr<ControlFabric>;

  FabricPointer make_fabric() const {
    return make_control_fabric(scenario_.settings, *scenario_.topology, scenario_.priorities);
  }

  Time next_time() const {
    Time next = actions_.empty() ? Time::never() : actions_.begin()->at;
    for (const auto& [job, fabric] : homes_) next = std::min(next, fabric->next_time());
    return next;
  }

  void advance(Time now) {
    std::vector<Arrival> arrivals;
    const auto is_due = [now](const auto& home) { return home.second->next_time() == now; };
    std::find_if(homes_.begin(), homes_.end(), is_due)->second->advance(now, arrivals);
    for (const Arrival& arrival : arrivals) {
      const size_t job = Scenario::job_of(arrival.communicator);
      // An arrival may be known ahead of its time.
      if (arrival.at >= scenario_.jobs[job].closes) continue;
      std::vector<Time>& times = arrivals_[{job, arrival.member}];
      times.push_back(arrival.at);
      if (!scenario_.jobs[job].is_send) plan_start(arrival.at, job, arrival.member, times.size());
    }
  }

  void plan_start(Time after, size_t job, MemberId member, size_t collective) {
    if (collective >= collectives) return;
    const Time at = after + scenario_.jobs[job].starts[member][collective].delay;
    if (at < scenario_.jobs[job].closes) actions_.insert({at, job, Kind::start, member, collective});
  }

  void act(const Action& action) {
    if (action.kind == Kind::open) return open(action.at, action.job);
    const CommunicatorId id = Scenario::id_of(action.job);
    if (action.kind == Kind::close) return homes_.extract(action.job).mapped()->close(action.at, id);
    const Job& job = scenario_.jobs[action.job];
    if (const auto priority = job.starts[action.member][action.collective].priority)
      homes_[action.job]->set_priority(action.at, id, *priority);
    homes_[action.job]->start(action.at, id, action.member);
    if (job.is_send) plan_start(action.at, action.job, 0, action.collective + 1);
  }

  void open(Time at, size_t job) {
    const FabricPointer home = coverage_ == nullptr ? whole_ : make_fabric();
    for (const auto& [other, fabric] : homes_)
      if (fabric != home && share_a_link(job, other)) move(at, jobs_in(fabric), home);
    homes_[job] = home;
    home->open(Scenario::id_of(job), scenario_.jobs[job].plan);
    for (const uint64_t size : scenario_.jobs[job].sizes) home->declare(Scenario::id_of(job), size);
    for (MemberId member = 0; member < scenario_.jobs[job].starts.size(); ++member)
      plan_start(at, job, member, 0);
  }

  bool share_a_link(size_t a, size_t b) const {
    return overlap(scenario_.jobs[a].links, scenario_.jobs[b].links);
  }

  std::vector<size_t> jobs_in(const FabricPointer& fabric) const {
    std::vector<size_t> jobs;
    for (const auto& [job, home] : homes_)
      if (home == fabric) jobs.push_back(job);
    return jobs;
  }

  std::vector<size_t> island_of(size_t first) const {
    std::vector<size_t> jobs{first};
    for (size_t index = 0; index < jobs.size(); ++index)
      for (const auto& [job, home] : homes_)
        if (std::count(jobs.begin(), jobs.end(), job) == 0 && share_a_link(jobs[index], job))
          jobs.push_back(job);
    std::sort(jobs.begin(), jobs.end());
    return jobs;
  }

  /// Draws two jobs. It merges their fabrics or, if that is the same one, splits off the island of the first.
  void regroup(Time at) {
    if (homes_.empty()) return;
    const auto draw = [&] { return *std::next(homes_.begin(), static_cast<int>(random_() % homes_.size())); };
    const auto [job, from] = draw();
    const FabricPointer to = draw().second;
    if (from == to)
      move(at, island_of(job), make_fabric());
    else
      move(at, jobs_in(from), to);
  }

  void move(Time at, const std::vector<size_t>& jobs, const FabricPointer& to) {
    const FabricPointer from = homes_[jobs[0]];
    const bool is_split = jobs.size() < jobs_in(from).size();
    const bool is_merge = !jobs_in(to).empty();
    const bool was_due = to->next_time() <= at + Time::ps(1);
    std::vector<CommunicatorId> ids;
    for (const size_t job : jobs) {
      ids.push_back(Scenario::id_of(job));
      homes_[job] = to;
    }
    to->take_over(at, *from, ids);
    if (!is_split) {
      EXPECT_EQ(from->next_time(), Time::never());
    }
    if (!is_split && !is_merge) return;
    Moved& moved = is_split ? coverage_->splits : coverage_->merges;
    moved.with_work_due += !was_due && to->next_time() <= at + Time::ps(1);
    if (scenario_.settings.network.model == NetworkModel::ideal) return;
    for (const CommunicatorId id : ids)
      for (const flow::Stream& stream : streams_of(*to, id)) {
        ++moved.modes[stream.mode];
        moved.waiting_sends += stream.waiting > 0;
        moved.trains_with_priority += stream.mode == Mode::trains && stream.priority > 0;
      }
  }

  const Scenario& scenario_;
  Coverage* coverage_;
  FabricPointer whole_ = make_fabric();
  std::map<size_t, FabricPointer> homes_;  ///< By open job.
  std::set<Action> actions_;
  Arrivals arrivals_;
  std::mt19937 random_{1};
};

Coverage compare_with_one_fabric(NetworkModel model, uint32_t seeds) {
  Coverage coverage;
  for (uint32_t seed = 0; seed < seeds && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    const Scenario scenario(seed, model);
    Player::Arrivals expected = Player(scenario, nullptr).play();
    EXPECT_EQ(Player(scenario, &coverage).play(), expected);
    for (size_t job = 0; job < scenario.jobs.size(); ++job)
      EXPECT_TRUE(scenario.jobs[job].closes != Time::never() || (expected[{job, 1}].size() == collectives));
  }
  return coverage;
}

TEST(TakeOver, FlowFabricsThatMergeAndSplitGiveTheArrivalsOfOne) {
  Coverage coverage = compare_with_one_fabric(NetworkModel::flow, 200);
  for (Moved* moved : {&coverage.merges, &coverage.splits}) {
    for (const Mode mode : {Mode::held, Mode::alone, Mode::transfers, Mode::trains, Mode::fluid})
      EXPECT_GE(moved->modes[mode], 100) << static_cast<int>(mode);
    EXPECT_GE(moved->waiting_sends, 100);
    EXPECT_GE(moved->trains_with_priority, 100);
    EXPECT_GE(moved->with_work_due, 100);
  }
}

TEST(TakeOver, IdealFabricsThatMergeAndSplitGiveTheArrivalsOfOne) {
  const Coverage coverage = compare_with_one_fabric(NetworkModel::ideal, 30);
  EXPECT_GT(coverage.merges.with_work_due, 0);
  EXPECT_GT(coverage.splits.with_work_due, 0);
}

}  // namespace
}  // namespace trainyard
