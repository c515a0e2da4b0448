#pragma once

#include <map>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "shards/shard.hpp"

namespace trainyard {

/// An island's communicators, compiled into the shards that their links touch. Their steps are numbered in
/// order of communicator, which breaks ties between packets alike in any island.
///
/// It may be changed only in a pause. `window` is always the one that holds the pause.
class ShardSet {
 public:
  /// Both must outlive it.
  ShardSet(const PacketSetup& setup, PacketAccount& account) : setup_(setup), account_(account) {}

  /// By rising number. Any change may replace them.
  std::vector<Shard*> shards() const;

  void inherit(std::span<const PortCounts> ports);
  void open(CommunicatorId id, const std::shared_ptr<const RoutedPlan>& plan, Window window);
  void close(CommunicatorId id, Window window);
  void take_over(ShardSet& other, std::span<const CommunicatorId> ids, Window window);

  /// Gives `command` to the sessions of `id` that it concerns.
  void post(CommunicatorId id, Command command);

  /// Moves the shards' counts and the freed ports to the account.
  void settle();

 private:
  using Shards = std::map<uint32_t, std::unique_ptr<Shard>>;

  /// A communicator's share of one shard.
  struct Part {
    uint32_t index = 0;
    Shard* shard = nullptr;
    std::vector<LinkId> links;
    std::unique_ptr<packet::Session> session;
  };

  struct Communicator {
    std::shared_ptr<const RoutedPlan> plan;
    packet::StepId first_step = 0;
    size_t steps = 0;
    std::vector<Part> parts;
  };
  using Communicators = std::map<CommunicatorId, Communicator>;

  /// Shards that communicators move out of, and what becomes of each of their steps.
  struct Source {
    const Shards& shards;
    std::vector<packet::StepId> new_steps;
  };

  Shard& shard_at(uint32_t index, Window window);
  uint32_t shard_of(LinkId link) const;
  PortCounts take_counts(LinkId link);
  packet::StepId take_steps(size_t count);
  void rebuild(Window window, ShardSet* giver = nullptr, std::span<const CommunicatorId> ids = {});
  void move_in(Communicator& communicator, Source& source, Window window);
  void tidy(Window window);

  const PacketSetup& setup_;
  PacketAccount& account_;
  Shards shards_;
  Communicators communicators_;
  size_t steps_ = 0;  ///< Those of closed communicators included.
  size_t live_steps_ = 0;
  std::unordered_map<LinkId, PortCounts> inherited_;
  std::map<LinkId, PortCounts> freed_;  ///< Not yet in the account.
};

}  // namespace trainyard
