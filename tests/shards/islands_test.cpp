// However communicators are spread over networks, shards, threads and calls, their packets do the same.

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "scripted_island.hpp"

namespace trainyard {
namespace {

/// Communicators share links only within a group of racks.
constexpr uint32_t groups = 3;
constexpr uint32_t racks_per_group = 4;
constexpr uint32_t workers_per_rack = 2;
constexpr CommunicatorId communicators = 15;
constexpr int64_t span_ns = 1'500'000;

struct Variant {
  std::string name;
  std::string topology = "leaf_spine";
  std::vector<std::string> algorithms = {"switchml", "ring", "all_to_all", "tree"};
  bool spray = false;
  bool loss = false;
  bool buffers = false;
  bool priorities = false;
  uint32_t nics = 1;
  Time uplink_latency = Time::us(1);
  Time begin;
};

std::ostream& operator<<(std::ostream& out, const Variant& variant) {
  return out << variant.name;
}

/// A packet takes 1 us on a wire, and links have a latency of 1 us, so many packets tie.
Settings settings_of(const Variant& variant) {
  Settings settings;
  ClusterSettings& cluster = settings.cluster;
  cluster.topology = variant.topology;
  cluster.racks = groups * racks_per_group;
  cluster.workers_per_rack = workers_per_rack;
  cluster.nics_per_worker = variant.nics;
  if (variant.topology == "fat_tree") cluster.racks_per_pod = 2;
  cluster.link.bandwidth = cluster.uplink.bandwidth = Bandwidth::gbps(8);
  cluster.link.latency = Time::us(1);
  cluster.uplink.latency = variant.uplink_latency;
  settings.network = {.mtu = 1000, .slots = 8, .elements_per_packet = 1};
  if (variant.spray) settings.network.routing = Routing::spray;
  if (variant.loss) settings.network.loss_probability = 0.01;
  if (variant.buffers) settings.network.buffer = Bytes{6000};
  if (variant.loss || variant.buffers) settings.network.retransmission_timeout = Time::us(30);
  return settings;
}

/// A communicator opens, or closes, mostly in the middle of a collective.
struct Change {
  Time at;
  CommunicatorId id = 0;
  uint32_t group = 0;
  std::optional<Script> opens;
};

Script draw_script(std::mt19937& random, const Variant& variant, const TestCluster& cluster,
                   const Change& change) {
  std::vector<WorkerId> workers(size_t{racks_per_group} * workers_per_rack);
  std::iota(workers.begin(), workers.end(), change.group * workers.size());
  std::shuffle(workers.begin(), workers.end(), random);
  workers.resize(2 + random() % 4);
  std::sort(workers.begin(), workers.end());
  Script script{cluster.plan(change.id, workers, variant.algorithms[random() % variant.algorithms.size()])};
  for (int collective = 0; collective < 30; ++collective) script.sizes.push_back(1 + random() % 60);
  for (size_t member = 0; member < workers.size(); ++member)
    script.gaps.push_back(Time::ns(static_cast<int64_t>(random() % 4) * 500));
  for (int count = 0; variant.priorities && count < 8; ++count)
    script.priorities.emplace_back(Time::ps(random() % 600'000'000), random() % 3);
  return script;
}

std::vector<Change> draw_changes(uint32_t seed, const Variant& variant, const TestCluster& cluster) {
  std::mt19937 random(seed);
  std::vector<Change> changes;
  Time at = variant.begin;
  for (CommunicatorId count = 0; count < communicators; ++count) {
    at += Time::ns(static_cast<int64_t>(random() % (span_ns / communicators / 500)) * 500);
    Change change{at, 1000 + 7 * count, static_cast<uint32_t>(random() % groups)};
    changes.push_back(
        {at + Time::ns(1 + static_cast<int64_t>(random() % (span_ns / 2))), change.id, change.group});
    change.opens = draw_script(random, variant, cluster, change);
    changes.push_back(change);
  }
  std::stable_sort(changes.begin(), changes.end(),
                   [](const Change& a, const Change& b) { return a.at < b.at; });
  return changes;
}

struct Results {
  void add(const PacketAccount& account) {
    for (const PortCounts& port : account.freed_ports) ports[port.link] = port;
    accepted += account.accepted;
    parallel_windows += account.parallel_windows;
  }

  auto port_rows() const {
    std::vector<std::tuple<LinkId, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, Time>> rows;
    rows.reserve(ports.size());
    for (const auto& [link, port] : ports)
      rows.emplace_back(link, port.packets, port.drops, port.repeats, port.peak_queue, port.next_loss,
                        port.busy_until);
    return rows;
  }

  ArrivalLog arrivals;
  std::map<LinkId, PortCounts> ports;
  uint64_t accepted = 0;
  uint64_t parallel_windows = 0;
};

Results run_in_one_network(const TestCluster& cluster, const std::vector<Change>& changes) {
  Results results;
  ScriptedIsland island(cluster.setup, results.arrivals);
  for (const Change& change : changes) {
    island.run_through(change.at);
    change.opens ? island.open(change.at, change.id, *change.opens) : island.close(change.at, change.id);
  }
  EXPECT_EQ(island.network.next_arrival(), Time::never());
  results.add(island.network.take_account());
  return results;
}

/// Moves the groups among three networks at random times, and interrupts those in every way.
class RestlessRun {
 public:
  RestlessRun(const TestCluster& cluster, uint32_t seed) : cluster_(cluster), random_(seed) {
    for (auto& island : islands_) renew(island);
  }

  Results run(const std::vector<Change>& changes) {
    Time now = changes.front().at;
    for (const Change& change : changes) {
      while (now < change.at) {
        now = std::min(change.at, now + Time::ns(static_cast<int64_t>(random_() % 120) * 250));
        for (auto& island : islands_) island->run_through(now);
        while (random_() % 2 == 0) move_group(now);
      }
      apply(change);
    }
    for (auto& island : islands_) results_.add(island->network.take_account());
    return results_;
  }

 private:
  void renew(std::unique_ptr<ScriptedIsland>& island) {
    if (island) results_.add(island->network.take_account());
    island = std::make_unique<ScriptedIsland>(cluster_.setup, results_.arrivals);
    island->whims.emplace(random_());
  }

  void move_group(Time now) {
    const uint32_t group = random_() % groups;
    const uint32_t to = random_() % islands_.size();
    const uint32_t from = std::exchange(island_of_[group], to);
    if (from == to) return;
    islands_[to]->take_over(now, *islands_[from], open_[group]);
    if (std::count(island_of_.begin(), island_of_.end(), from) == 0) renew(islands_[from]);
  }

  void apply(const Change& change) {
    ScriptedIsland& island = *islands_[island_of_[change.group]];
    island.run_through(change.at);
    if (!change.opens) {
      island.close(change.at, change.id);
      std::erase(open_[change.group], change.id);
      return results_.add(island.network.take_account());
    }
    for (const LinkId link : change.opens->plan->links())
      if (const auto port = results_.ports.find(link); port != results_.ports.end())
        island.network.inherit({&port->second, 1});
    island.open(change.at, change.id, *change.opens);
    open_[change.group].push_back(change.id);
  }

  const TestCluster& cluster_;
  std::mt19937 random_;
  Results results_;
  std::array<std::unique_ptr<ScriptedIsland>, 3> islands_;
  std::array<uint32_t, groups> island_of_{};
  std::array<std::vector<CommunicatorId>, groups> open_;
};

void expect_alike(const Results& results, const Results& expected) {
  EXPECT_EQ(results.arrivals, expected.arrivals);
  EXPECT_EQ(results.port_rows(), expected.port_rows());
  EXPECT_EQ(results.accepted, expected.accepted);
}

class Islands : public testing::TestWithParam<Variant> {};

TEST_P(Islands, GiveTheResultsOfOneNetwork) {
  const Variant& variant = GetParam();
  for (uint32_t seed = 1; seed <= 4; ++seed) {
    const TestCluster whole(settings_of(variant), 1, variant.priorities);
    const std::vector<Change> changes = draw_changes(seed, variant, whole);
    const Results expected = run_in_one_network(whole, changes);
    ASSERT_GT(expected.arrivals.size(), communicators);
    const auto has_drops = [](const auto& entry) { return entry.second.drops > 0; };
    ASSERT_EQ(std::any_of(expected.ports.begin(), expected.ports.end(), has_drops),
              variant.loss || variant.buffers);

    for (uint32_t shards = 1; shards <= 3; ++shards) {
      const bool parallel = shards == seed;
      SCOPED_TRACE(testing::Message()
                   << "seed " << seed << ", " << shards << " shards, parallel " << parallel);
      const TestCluster cluster(settings_of(variant), shards, variant.priorities, parallel);
      expect_alike(run_in_one_network(cluster, changes), expected);
      const Results results = RestlessRun(cluster, seed + shards).run(changes);
      expect_alike(results, expected);
      EXPECT_EQ(results.parallel_windows > 0, parallel && shards > 1);
    }
  }
}

/// Ticks count from an epoch, which first moves after 2^60 of them.
const Time first_epoch = Time::ps(int64_t{1} << 60);

INSTANTIATE_TEST_SUITE_P(
    Variants, Islands,
    testing::Values(
        Variant{.name = "switchml", .topology = "tree", .algorithms = {"switchml"}},
        Variant{
            .name = "switchml_in_three_tiers", .topology = "fat_tree", .algorithms = {"switchml"}, .nics = 2},
        Variant{.name = "streams", .algorithms = {"ring", "all_to_all"}}, Variant{.name = "mixed"},
        Variant{.name = "spray", .topology = "fat_tree", .spray = true},
        Variant{.name = "loss", .loss = true}, Variant{.name = "buffers", .buffers = true},
        Variant{.name = "priorities", .priorities = true},
        Variant{.name = "switchml_priorities", .algorithms = {"switchml"}, .priorities = true},
        Variant{.name = "everything",
                .topology = "fat_tree",
                .spray = true,
                .loss = true,
                .buffers = true,
                .priorities = true},
        Variant{.name = "quick_uplinks", .topology = "fat_tree", .uplink_latency = Time::ns(30)},
        Variant{.name = "slow_uplinks", .topology = "rail", .nics = 2, .uplink_latency = Time::ns(7100)},
        Variant{.name = "across_an_epoch", .priorities = true, .begin = first_epoch - Time::us(500)},
        Variant{.name = "after_a_year", .loss = true, .begin = Time::s(31'536'000)}),
    testing::PrintToStringParamName());

}  // namespace
}  // namespace trainyard
