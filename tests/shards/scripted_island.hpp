#pragma once

#include <atomic>
#include <map>
#include <optional>
#include <random>
#include <set>
#include <thread>
#include <tuple>
#include <utility>
#include <vector>

#include "shards/packet_network.hpp"

namespace trainyard {

/// Has a fixed number of threads.
class CountedBudget final : public ThreadBudget {
 public:
  uint32_t idle() const override { return size - busy_; }
  void run_last(std::function<void()> work) override {
    ++busy_;
    threads_.emplace_back([this, task = std::move(work)] {
      task();
      --busy_;
    });
  }

  /// Waits for the tasks, and returns how many there have been.
  size_t finish() { return std::exchange(threads_, {}).size(); }

  uint32_t size = 0;

 private:
  std::atomic<uint32_t> busy_ = 0;
  std::vector<std::jthread> threads_;
};

/// What the packet networks of one test share.
struct TestCluster {
  TestCluster(Settings given, uint32_t shards, bool priorities = false, bool force_parallel = false);

  /// `algorithm` may also be "send" or "all_to_all". `id` chooses among equal paths.
  std::shared_ptr<const RoutedPlan> plan(CommunicatorId id, const std::vector<WorkerId>& workers,
                                         const std::string& algorithm) const;

  Settings settings;
  std::shared_ptr<const Topology> topology;
  CountedBudget budget;
  WallClock clock;
  PacketSetup setup;
};

/// What a communicator's members do. Each starts its next collective a gap after its last has arrived.
struct Script {
  std::shared_ptr<const RoutedPlan> plan;
  std::vector<uint64_t> sizes;
  std::vector<Time> gaps;  ///< By member; also before the first collective.
  std::vector<std::pair<Time, uint32_t>> priorities;
};

/// By communicator and member, when each collective has arrived.
using ArrivalLog = std::map<std::pair<CommunicatorId, MemberId>, std::vector<Time>>;

/// A packet network with hosts that follow scripts.
class ScriptedIsland final : public HostSide {
 public:
  ScriptedIsland(const PacketSetup& setup, ArrivalLog& log) : network(setup), log_(log) {}

  Time next_time() const override { return events_.empty() ? Time::never() : events_.begin()->at; }
  bool handle_next() override;
  void expect(std::span<const Arrival> arrivals) override;

  /// Does everything up to and including `until`.
  void run_through(Time until);

  // Each of these pauses the network first.
  void open(Time at, CommunicatorId id, Script script);
  void close(Time at, CommunicatorId id);
  void take_over(Time at, ScriptedIsland& other, const std::vector<CommunicatorId>& ids);

  PacketNetwork network;
  /// If set, the hosts often stop short, handle an event without the network, and pause it.
  std::optional<std::mt19937> whims;

 private:
  struct Event {
    enum class Kind : uint8_t { priority, arrival, start };
    Time at;
    CommunicatorId id = 0;
    Kind kind = Kind::start;
    uint32_t value = 0;  ///< The priority or the member.
    auto operator<=>(const Event&) const = default;
  };

  struct Running {
    Script script;
    std::vector<size_t> started;  ///< By member.
    size_t declared = 0;
  };

  bool one_in(uint32_t count) { return whims && (*whims)() % count == 0; }
  void handle_first();

  ArrivalLog& log_;
  std::multiset<Event> events_;
  std::map<CommunicatorId, Running> running_;
  Time now_;
};

}  // namespace trainyard
