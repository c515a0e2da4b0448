#pragma once

#include <map>
#include <memory>

#include "network/packet/session.hpp"

namespace trainyard::packet {

/// An island's communicators and the ports that they use. It may be changed only while every phase has been
/// served up to the same tick. A session that comes must then be wired into regions.
class Network {
 public:
  /// `parameters` must outlive it.
  explicit Network(const Parameters& parameters) : ports_(parameters) {}

  Ports& ports() { return ports_; }
  Time epoch() const { return ports_.epoch(); }
  const std::map<CommunicatorId, std::unique_ptr<Session>>& sessions() const { return sessions_; }

  /// Of the open communicators, and of those closed ones that are not yet forgotten.
  size_t open_steps() const { return open_steps_; }
  size_t closed_steps() const { return closed_steps_; }

  Session& open(CommunicatorId id, const std::shared_ptr<const RoutedPlan>& plan);

  /// Its steps stay, to drop the events that still name them.
  void close(CommunicatorId id);

  /// Call when no event names a closed step.
  void forget_closed();

  /// Moves a communicator here, without its events. Both networks have the same epoch, and those that share
  /// its links move too.
  Session& take_over(Network& other, CommunicatorId id);

  /// Makes `epoch`, which is later than the present one, the time of tick 0. Returns by how much ticks fall.
  Tick move_epoch(Time epoch);

 private:
  Session& add(CommunicatorId id, std::unique_ptr<Session> session);
  std::unique_ptr<Session> remove(CommunicatorId id);

  Ports ports_;
  std::map<CommunicatorId, std::unique_ptr<Session>> sessions_;
  std::vector<std::unique_ptr<Session>> closed_;
  size_t open_steps_ = 0;
  size_t closed_steps_ = 0;
};

}  // namespace trainyard::packet
