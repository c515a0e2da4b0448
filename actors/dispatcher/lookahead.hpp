#pragma once

#include <set>
#include <unordered_map>
#include <utility>

#include "actors/dispatcher/island_view.hpp"
#include "lifecycle/supervisor.hpp"

namespace trainyard {

/// Keeps the islands in order of their promises, and works out how far each may run and when to tell it.
class Lookahead {
 public:
  /// `supervisor` must outlive it.
  explicit Lookahead(const Supervisor& supervisor) : supervisor_(supervisor) {}

  /// Call whenever the island's times have changed.
  void update(IslandView& island);
  void remove(const IslandView& island);

  /// The island with the earliest promise, if that is not after `time`. The dispatcher cannot act at `time`
  /// until there is none.
  IslandView* blocking(Time time) const;

  /// The dispatcher sends no orders for a time before this.
  Time safe_time() const;

  /// As far as `island` may run now. Its own promise does not hold it back.
  Grant grant_for(const IslandView& island) const;

  /// An island for which a longer grant is worth a message now, if any.
  IslandView* next_to_grant() const;

 private:
  struct Entry {
    Time time;
    IslandId id = no_island;
    IslandView* island = nullptr;

    bool operator<(const Entry& other) const { return std::tie(time, id) < std::tie(other.time, other.id); }
  };
  using Queue = std::set<Entry>;

  const Supervisor& supervisor_;
  Queue promises_;
  Queue grants_;  ///< By the safe time at which the next is due.
  std::unordered_map<IslandId, std::pair<Queue::iterator, Queue::iterator>> places_;
};

}  // namespace trainyard
