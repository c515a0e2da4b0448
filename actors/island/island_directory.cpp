#include <algorithm>
#include <caf/send.hpp>
#include <utility>

#include "actors/island/island_actor.hpp"
#include "actors/thread_pool.hpp"

namespace trainyard {

IslandDirectory::IslandDirectory(ActorRuntime& runtime, std::shared_ptr<const Scenario> scenario,
                                 const IslandOptions& options, std::shared_ptr<ReportSink> sink,
                                 TaskLog* tasks)
    : scenario_(std::move(scenario)),
      sink_(std::move(sink)),
      tasks_(tasks),
      context_(runtime, *scenario_, options),
      force_parallel_(options.force_parallel) {}

void IslandDirectory::send(Orders orders) {
  if (force_parallel_) count_thread();
  if (orders.founds) {
    const auto lineage = std::make_shared<Lineage>();
    lineage->founder = orders.island;
    add(orders.island, spawn_island(shared_from_this(), lineage), lineage);
  }
  if (const IslandActor actor = find(orders.island))
    caf::anon_send(actor, InProcess<Orders>{std::move(orders)});
  if (!force_parallel_) return;
  // While this thread stays busy, another must take the island.
  const ThreadPool& pool = pool_of(context_.system);
  while (pool.size() > 1 && pool.has_waiting_work()) std::this_thread::yield();
}

uint32_t IslandDirectory::count_thread() {
  const std::lock_guard lock(mutex_);
  threads_.insert(std::this_thread::get_id());
  return static_cast<uint32_t>(threads_.size());
}

void IslandDirectory::send(Credit credit) {
  if (const IslandActor actor = find(credit.island)) caf::anon_send(actor, InProcess<Credit>{credit});
}

void IslandDirectory::hand_over(IslandId island, Handover handover) {
  const std::lock_guard lock(mutex_);
  if (const auto found = actors_.find(island); found != actors_.end())
    caf::anon_send(found->second.actor, std::move(handover));
  else if (!closed_)
    early_handovers_[island].push_back(std::move(handover));
}

// An actor ends when nobody holds its handle. Large ones take a while, so that happens outside the lock.
void IslandDirectory::close() {
  decltype(actors_) ending;
  decltype(early_handovers_) dropped;
  const std::lock_guard lock(mutex_);
  closed_ = true;
  ending.swap(actors_);
  dropped.swap(early_handovers_);
}

void IslandDirectory::drop(std::vector<IslandId> founders) {
  std::ranges::sort(founders);
  std::vector<Entry> ending;
  std::unique_lock lock(mutex_);
  for (const auto& [island, entry] : actors_)
    if (std::ranges::binary_search(founders, entry.lineage->founder)) ending.push_back(entry);
  lock.unlock();
  for (const Entry& entry : ending) entry.lineage->dropped = true;
  for (const Entry& entry : ending) const std::lock_guard idle(entry.lineage->working);
  lock.lock();
  std::erase_if(actors_, [](const auto& named) { return named.second.lineage->dropped.load(); });
}

IslandActor IslandDirectory::find(IslandId island) {
  const std::lock_guard lock(mutex_);
  const auto found = actors_.find(island);
  return found == actors_.end() ? IslandActor() : found->second.actor;
}

void IslandDirectory::add(IslandId island, const IslandActor& actor, std::shared_ptr<Lineage> lineage) {
  const std::lock_guard lock(mutex_);
  if (closed_) return;
  actors_.emplace(island, Entry{actor, std::move(lineage)});
  if (auto early = early_handovers_.extract(island))
    for (Handover& handover : early.mapped()) caf::anon_send(actor, std::move(handover));
}

void IslandDirectory::remove(IslandId island) {
  const std::lock_guard lock(mutex_);
  actors_.erase(island);
}

std::shared_ptr<LocalIslandHost> host_islands(ActorRuntime& runtime, std::shared_ptr<const Scenario> scenario,
                                              const IslandOptions& options, std::shared_ptr<ReportSink> sink,
                                              TaskLog* tasks) {
  return std::make_shared<IslandDirectory>(runtime, std::move(scenario), options, std::move(sink), tasks);
}

}  // namespace trainyard
