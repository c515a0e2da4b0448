#pragma once

#include <memory>
#include <span>
#include <vector>

#include "collectives/routed_plan.hpp"

namespace trainyard {

/// All the data of a member's oldest unreported collective is there at `at`. Members that receive nothing get
/// none.
struct Arrival {
  Time at;
  CommunicatorId communicator = 0;
  MemberId member = 0;
};

/// One island's part of the network: the links that its communicators use, and the traffic on them.
class Fabric {
 public:
  virtual ~Fabric() = default;

  /// `id` is higher than that of any communicator that it has had.
  virtual void open(CommunicatorId id, std::shared_ptr<const RoutedPlan> plan) = 0;

  /// Abandons whatever the communicator still has under way.
  virtual void close(Time at, CommunicatorId id) = 0;

  /// Gives the size, above 0, of the communicator's next collective, before any member starts it.
  virtual void declare(CommunicatorId id, uint64_t elements) = 0;

  /// A member starts its next collective. Its previous one has ended.
  virtual void start(Time at, CommunicatorId id, MemberId member) = 0;

  /// Lower numbers go first. A communicator opens at 0.
  virtual void set_priority(Time at, CommunicatorId id, uint32_t priority) = 0;

  /// Moves the communicators `ids`, in rising order, here from `other`, with all that they have under way.
  /// `other` is of the same model, and both have handled everything up to `at`. Those that move share no
  /// link with those that stay behind, or with those that are here.
  virtual void take_over(Time at, Fabric& other, std::span<const CommunicatorId> ids) = 0;
};

/// A network model without lookahead, which its island's event loop advances. The times it is given never go
/// back.
class ControlFabric : public Fabric {
 public:
  /// When `advance` is next due, or Time::never(). It may be the present instant, to settle several changes
  /// at once.
  virtual Time next_time() const = 0;

  /// Handles what is due at `now`, which is `next_time()`, and appends the arrivals that are then known.
  virtual void advance(Time now, std::vector<Arrival>& arrivals) = 0;
};

/// The `flow` or the `ideal` network, as `settings` say. Both must outlive it. With `priorities`, the run's
/// scheduler sets some.
std::unique_ptr<ControlFabric> make_control_fabric(const Settings& settings, const Topology& topology,
                                                   bool priorities);

}  // namespace trainyard
