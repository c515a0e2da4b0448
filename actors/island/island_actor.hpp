#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <set>
#include <shared_mutex>
#include <thread>
#include <unordered_map>

#include "actors/island/island.hpp"

namespace trainyard {

class IslandDirectory;

/// An island's jobs, on their way to the island that adopts them.
struct Handover {
  std::shared_ptr<IslandDirectory> directory;  ///< Keeps alive what they refer to.
  IslandId from = no_island;
  std::shared_ptr<Island> island;
  TaskMark cause;
};

/// What an island that orders have founded shares with all its offshoots.
struct Lineage {
  IslandId founder = no_island;
  std::atomic<bool> dropped = false;
  std::shared_mutex working;  ///< Shared by those that are at work.
};

/// An island that has given way to others may go on.
struct Proceed {};

using IslandActor = ActorOf<InProcess<Orders>, InProcess<Credit>, Handover, Proceed>;

/// The island actors of one run in this process, by name. Any thread may use it.
class IslandDirectory final : public LocalIslandHost, public std::enable_shared_from_this<IslandDirectory> {
 public:
  IslandDirectory(ActorRuntime& runtime, std::shared_ptr<const Scenario> scenario,
                  const IslandOptions& options, std::shared_ptr<ReportSink> sink, TaskLog* tasks);

  void send(Orders orders) override;
  void send(Credit credit) override;
  void close() override;
  void drop(std::vector<IslandId> founders) override;

  // For the islands.
  IslandContext& context() { return context_; }
  ReportSink& sink() { return *sink_; }
  TaskLog* tasks() const { return tasks_; }
  bool is_closed() const { return closed_.load(std::memory_order_relaxed); }

  /// Counts the calling thread among those that have worked for the run, and returns their number.
  uint32_t count_thread();

  /// The jobs wait here if the island is not there yet.
  void hand_over(IslandId island, Handover handover);
  void add(IslandId island, const IslandActor& actor, std::shared_ptr<Lineage> lineage);
  void remove(IslandId island);

 private:
  struct Entry {
    IslandActor actor;
    std::shared_ptr<Lineage> lineage;
  };

  /// A null handle if there is no such island.
  IslandActor find(IslandId island);

  std::shared_ptr<const Scenario> scenario_;
  std::shared_ptr<ReportSink> sink_;
  TaskLog* tasks_;
  IslandContext context_;
  bool force_parallel_;
  std::atomic<bool> closed_ = false;
  std::mutex mutex_;
  std::set<std::thread::id> threads_;
  std::unordered_map<IslandId, Entry> actors_;
  std::unordered_map<IslandId, std::vector<Handover>> early_handovers_;
};

/// The actor of a new, empty island. It is not yet in the directory.
IslandActor spawn_island(std::shared_ptr<IslandDirectory> directory, std::shared_ptr<Lineage> lineage);

}  // namespace trainyard

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(trainyard::Handover)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(trainyard::Proceed)
