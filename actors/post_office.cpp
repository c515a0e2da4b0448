#include "actors/post_office.hpp"

#include "actors/directory.hpp"
#include "actors/runtime.hpp"
#include "actors/spawn.hpp"

namespace trainyard {

/// Where the message that is being delivered lies. Making an envelope for each would cost more than its
/// handler.
struct PostOffice::Counter {
  template <class Content>
  struct Tray {
    Content content;
    Envelope<Content> envelope{content};
  };

  ForEachKind<Tray> trays;
  NoReply no_reply;
};

PostOffice::PostOffice(ActorRuntime& runtime, uint32_t shard, uint32_t workers, WallLog wall_log)
    : counter_(std::make_unique<Counter>()),
      shard_(shard),
      wall_log_(std::move(wall_log)),
      directory_(std::make_unique<Directory>(runtime.system().system, workers)) {}

PostOffice::~PostOffice() = default;

void PostOffice::take_in(Mailbag& bag) {
  if (bag.letters.empty()) return;  // Writing would take the cache line from the other thread.
  for (Letter& letter : bag.letters)
    std::visit([&](auto& content) { post(letter.stamp, std::move(content)); }, letter.message);
  bag.letters.clear();
}

/// Runs the receiver's behaviour on the spot: the timeline is its mailbox. Its exceptions reach the caller.
template <class Content, class Handle>
void PostOffice::hand_to(const Handle& receiver) {
  static_assert(caf::detail::tl_contains<typename Handle::signatures, caf::reacts_to<Content>>::value,
                "the receiver's interface does not take this message");
  auto& tray = std::get<Counter::Tray<Content>>(counter_->trays);
  Directory::object_of<caf::scheduled_actor>(receiver).current_behavior()(counter_->no_reply, tray.envelope);
  if constexpr (!std::is_trivially_destructible_v<Content>) tray.content = {};
}

template <class Content>
void PostOffice::deliver(uint32_t slot) {
  Pool<Content>& slots = std::get<Pool<Content>>(waiting_);
  const Content& content = std::get<Counter::Tray<Content>>(counter_->trays).content = std::move(slots[slot]);
  slots.give_back(slot);

  Directory& directory = *directory_;
  const bool logged = wall_log_.on();
  const double began = logged ? wall_log_.now() : 0;
  uint32_t index = 0;
  RankId rank = 0;
  if constexpr (Content::to == ActorKind::dispatcher) {
    ++delivered_.dispatcher;
    hand_to<Content>(directory.dispatcher);
  } else if constexpr (Content::to == ActorKind::scheduler) {
    ++delivered_.scheduler;
    hand_to<Content>(directory.scheduler);
  } else if constexpr (Content::to == ActorKind::fabric) {
    ++delivered_.fabric;
    index = shard_;
    hand_to<Content>(directory.fabric);
  } else if constexpr (Content::to == ActorKind::worker) {
    ++delivered_.worker;
    index = content.worker;
    if (!directory.workers[index]) spawn_worker(*this, index);
    hand_to<Content>(directory.workers[index]);
  } else {
    index = content.attempt.job;
    rank = content.rank;
    if (directory.crews[index].attempt != content.attempt.number) return;
    ++delivered_.process;
    hand_to<Content>(directory.crews[index].processes[rank]);
  }
  if (logged) wall_log_.add(began, Content::to, index, rank, WallSpan::Activity::message);
}

uint64_t PostOffice::deliver_until(Time end, uint64_t most) {
  static constexpr auto deliveries = []<class... Contents>(std::type_identity<std::variant<Contents...>>) {
    return std::array{&PostOffice::deliver<Contents>...};
  }(std::type_identity<Message>());
  uint64_t count = 0;
  for (; count < most && timeline_.next_time() < end; ++count) {
    const Ticket ticket = timeline_.pop();
    (this->*deliveries[ticket.kind])(ticket.slot);
  }
  return count;
}

}  // namespace trainyard
