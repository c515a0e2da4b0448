#pragma once

#include <memory>
#include <optional>
#include <tuple>
#include <variant>
#include <vector>

#include "actors/sync/timeline.hpp"
#include "lifecycle/supervisor.hpp"

// Every message names the kind of actor that it goes `to`, and the numbers that `order` it among its kind.

namespace trainyard::msg {

/// The numbers that order messages of one kind at one instant.
struct Order {
  uint32_t major = 0;
  uint32_t minor = 0;
};

/// A message about one communicator, to a fabric.
struct ToFabric {
  static constexpr ActorKind to = ActorKind::fabric;
  CommunicatorId communicator = 0;
  MemberId member = 0;
  Order order() const { return {communicator, member}; }
};

/// A message about one member of a communicator, to its worker.
struct ToWorker {
  static constexpr ActorKind to = ActorKind::worker;
  WorkerId worker = 0;
  CommunicatorId communicator = 0;
  MemberId member = 0;
  Order order() const { return {communicator, member}; }
};

/// A message to, or about, one process.
template <ActorKind receiver>
struct About {
  static constexpr ActorKind to = receiver;
  Attempt attempt;
  RankId rank = 0;
  Order order() const { return {attempt.job, rank}; }
};
using ToProcess = About<ActorKind::process>;
using ToScheduler = About<ActorKind::scheduler>;
using ToDispatcher = About<ActorKind::dispatcher>;

/// A message that an actor sends itself. Several go in the order that it sent them.
template <ActorKind receiver>
struct ToSelf {
  static constexpr ActorKind to = receiver;
  static Order order() { return {}; }
};

// To a fabric: Fabric's calls.
struct OpenPlan : ToFabric {
  std::shared_ptr<const RoutedPlan> plan;
};
struct Declare : ToFabric {
  uint64_t elements = 0;
};
struct SetPriority : ToFabric {
  uint32_t priority = 0;
};
struct Start : ToFabric {};
struct ClosePlan : ToFabric {};
struct Advance : ToSelf<ActorKind::fabric> {};

// To a worker.
struct Enrol : ToWorker {
  bool receives = true;
};
struct HandOver : ToWorker {};
/// All the data of the member's oldest collective will be there `at`.
struct DataArrives : ToWorker {
  Time at;
};
struct Leave : ToWorker {};

// To the scheduler: Coordinator's calls.
struct OpenJob : ToScheduler {
  DrawOrigin origin;
  std::vector<OpenCommunicator> communicators;
};
struct CloseJob : ToScheduler {};
struct Credit : ToScheduler {
  uint64_t skipped = 0;
  uint64_t simulated = 0;
};
struct Ready : ToScheduler {
  Request request;
};
struct Computing : ToScheduler {
  std::vector<Interval> stretches;
};
/// A worker's report, which is the only message from a shard to control.
struct Arrived {
  static constexpr ActorKind to = ActorKind::scheduler;
  CommunicatorId communicator = 0;
  MemberId member = 0;
  Order order() const { return {communicator, member}; }
};
struct Remind : ToSelf<ActorKind::scheduler> {
  Reminder reminder;
};
struct Schedule : ToSelf<ActorKind::scheduler> {};

// To a process.
struct Begin : ToProcess {};
struct Completed : ToProcess {
  Completion completion;
};
struct Hold : ToProcess {
  std::optional<uint64_t> iteration;
};
struct Resume : ToProcess {
  uint64_t skipped = 0;
  Time delay;
};

// To the dispatcher.
struct IterationDone : ToDispatcher {
  std::shared_ptr<IterationRecord> record;
};
struct JobClosed : ToDispatcher {
  uint64_t packets = 0;
};
struct Ring {
  static constexpr ActorKind to = ActorKind::dispatcher;
  Alarm alarm;
  Order order() const { return {static_cast<uint32_t>(alarm.kind) << 30 | alarm.job}; }
};

}  // namespace trainyard::msg

namespace trainyard {

/// Any message. At one instant the first kind in this list that has one goes next: commands to the network,
/// then ends and what follows from them, then finishes, submissions and dispatch, and last the scheduler's
/// decision.
using Message = std::variant<msg::OpenPlan, msg::Enrol, msg::Declare, msg::SetPriority, msg::HandOver,
                             msg::DataArrives, msg::Start, msg::Leave, msg::ClosePlan,  //
                             msg::Credit, msg::CloseJob, msg::OpenJob, msg::JobClosed, msg::IterationDone,
                             msg::Hold, msg::Resume, msg::Arrived, msg::Completed, msg::Begin, msg::Computing,
                             msg::Ready, msg::Remind, msg::Advance,  //
                             msg::Ring, msg::Schedule>;

/// A message's place in that list, or the list's length for any other type.
template <class Content, uint32_t index = 0>
constexpr uint32_t find_kind() {
  if constexpr (index == std::variant_size_v<Message>)
    return index;
  else
    return std::is_same_v<Content, std::variant_alternative_t<index, Message>>
               ? index
               : find_kind<Content, index + 1>();
}

template <class Content>
inline constexpr uint32_t kind_of = find_kind<Content>();

template <class Content>
concept Posted = (kind_of<Content> != std::variant_size_v<Message>);

template <template <class> class Part, class... Contents>
std::tuple<Part<Contents>...> parts_of(const std::variant<Contents...>& message);

/// A tuple with a `Part` for each kind of message.
template <template <class> class Part>
using ForEachKind = decltype(parts_of<Part>(Message()));

/// A message on its way to another timeline.
struct Letter {
  Stamp stamp;
  Message message;
};

/// Letters for one timeline. It has a cache line to itself, since two threads use it in turn.
struct alignas(64) Mailbag {
  std::vector<Letter> letters;
};

}  // namespace trainyard
