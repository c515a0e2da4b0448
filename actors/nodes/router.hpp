#pragma once

#include <deque>
#include <list>
#include <optional>
#include <unordered_map>

#include "actors/nodes/messages.hpp"

namespace trainyard::nodes {

/// Decides which node each island lives on, and addresses the dispatcher's messages.
///
/// Islands can only merge on one node, and their state cannot travel. But the same orders always lead to the
/// same reports. So the router logs the orders of each *family*, the islands that merges and splits have
/// related. It moves a family by dropping it on one node and replaying its log on another.
class Router {
 public:
  /// `threads` has a number above 0 for each node. A family with more than `longest_log` orders may be
  /// pinned.
  explicit Router(const std::vector<uint32_t>& threads, size_t longest_log = 100'000);

  void send(Orders orders);
  void send(Credit credit);

  /// Whether the dispatcher has yet to hear of this, which is not so in a replay or from a dropped island.
  /// Throws MalformedMessage if it cannot have come from `node`.
  bool is_news(size_t node, const Report& report);

  /// Whether `island` lives on `node`, and is not in a replay.
  bool is_current(size_t node, IslandId island) const;

  void note(size_t node, Dropped /*answer*/);

  bool has_commands(size_t node) const { return !nodes_[node].outbox.items.empty(); }
  OrderBatch take_commands(size_t node);

  /// The islands that began on `node`, and those that were replayed there.
  uint64_t islands(size_t node) const { return nodes_[node].islands; }
  uint64_t replayed_islands(size_t node) const { return nodes_[node].replayed_islands; }

  /// The orders that it holds for replays.
  size_t logged_orders() const;

 private:
  struct Family {
    size_t node = 0;
    std::vector<IslandId> islands;  ///< Those that have ended too, unless it is pinned.
    size_t live = 0;                ///< Those that have yet to end on its node.
    std::vector<Orders> log;        ///< What its node has been sent.
    std::deque<Orders> backlog;     ///< The first waits for a replay to split off an island that it names.
    double seconds = 0;             ///< What a replay would cost.
    bool pinned = false;            ///< It will never move, so it keeps no log.
  };
  using FamilyPlace = std::list<Family>::iterator;

  /// What an island has reported.
  struct History {
    uint64_t reports = 0;
    uint64_t digest = 0;
    void add(const Report& report);
  };

  /// An island on the node where it lives now.
  struct Copy {
    bool begun = false;
    bool ended = false;
    uint64_t drops_before = 0;  ///< Until the node has answered this many, its name may mean an older copy.
    History history;
    uint64_t credits_asked = 0;
    uint64_t credits_sent = 0;
  };

  struct Island {
    FamilyPlace family;
    History heard;  ///< By the dispatcher.
    uint64_t credits = 0;
    Copy copy;
  };

  struct NodeState {
    uint32_t threads = 1;
    size_t live = 0;
    uint64_t drops_sent = 0;
    uint64_t drops_answered = 0;
    uint64_t islands = 0;
    uint64_t replayed_islands = 0;
    OrderBatch outbox;
  };

  void found(IslandId id);
  void add_island(IslandId id, FamilyPlace family);
  FamilyPlace unite(FamilyPlace a, FamilyPlace b);
  void move(Family& family, size_t node);
  bool is_there(IslandId id) const;
  void send_backlog(Family& family);
  void send_credits(IslandId id, Island& island);
  void pin_if_long(Family& family);
  void end(IslandId id, Island& island);

  std::vector<NodeState> nodes_;
  size_t longest_log_;
  std::optional<size_t> pinned_node_;  ///< All pinned families are on one node, so that they can merge.
  std::list<Family> families_;
  std::unordered_map<IslandId, Island> islands_;
  std::unordered_map<IslandId, std::vector<Orders>> hand_overs_;  ///< By adopter, until its orders come.
};

}  // namespace trainyard::nodes
