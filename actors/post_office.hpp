#pragma once

#include <memory>
#include <span>
#include <vector>

#include "actors/messages.hpp"
#include "actors/simulate.hpp"
#include "actors/wall_log.hpp"
#include "core/pool.hpp"

namespace trainyard {

struct Directory;

/// One timeline and the actors that live on it. It runs each on the calling thread when its message is due.
class PostOffice {
 public:
  /// `shard` is the timeline's number in the wall log, and `workers` the size of the cluster.
  PostOffice(ActorRuntime& runtime, uint32_t shard, uint32_t workers, WallLog wall_log);
  ~PostOffice();
  PostOffice(const PostOffice&) = delete;
  PostOffice& operator=(const PostOffice&) = delete;

  Time now() const { return timeline_.now(); }
  Time next_time() const { return timeline_.next_time(); }

  /// Sends to an actor on this timeline. Inlined, the message and its stamp go from registers to their
  /// places.
  template <class Content>
  [[gnu::always_inline]] void send(Time at, Content content) {
    const Stamp stamp = stamp_for(at, content);
    post(stamp, std::move(content));
  }

  /// Sends to the timeline behind mailbag number `bag`; or, if there are no mailbags, to this one.
  template <class Content>
  void send_out(uint32_t bag, Time at, Content content) {
    if (mailbags_.empty()) return send(at, std::move(content));
    const Stamp stamp = stamp_for(at, content);
    mailbags_[bag].letters.push_back({stamp, std::move(content)});
  }

  void use_mailbags(std::span<Mailbag> mailbags) { mailbags_ = mailbags; }

  /// Empties `bag` into the timeline.
  void take_in(Mailbag& bag);

  /// Delivers the messages before `end`, `most` at most, and returns their number.
  uint64_t deliver_until(Time end, uint64_t most = UINT64_MAX);

  void close_until(Time end) { timeline_.close_until(end); }

  Directory& directory() { return *directory_; }
  WallLog& wall_log() { return wall_log_; }
  const EngineStatistics::Messages& delivered() const { return delivered_; }

 private:
  /// Where a waiting message is kept.
  struct Ticket {
    uint32_t kind = 0;
    uint32_t slot = 0;
  };

  struct Counter;

  template <class Content>
  [[gnu::always_inline]] void post(const Stamp& stamp, Content content) {
    Pool<Content>& slots = std::get<Pool<Content>>(waiting_);
    const uint32_t slot = slots.take();
    slots[slot] = std::move(content);
    timeline_.post(stamp, {kind_of<Content>, slot});
  }

  // A shard's count depends on how the cluster is cut, but it orders only messages that are alike in every
  // way.
  template <class Content>
  Stamp stamp_for(Time at, const Content& content) {
    const msg::Order order = content.order();
    return {at, uint64_t{kind_of<Content>} << Stamp::kind_shift | uint64_t{order.major} << 26 | order.minor,
            ++serial_};
  }

  template <class Content>
  void deliver(uint32_t slot);

  template <class Content, class Handle>
  void hand_to(const Handle& receiver);

  Timeline<Ticket> timeline_;
  ForEachKind<Pool> waiting_;
  std::unique_ptr<Counter> counter_;
  uint64_t serial_ = 0;
  std::span<Mailbag> mailbags_;
  uint32_t shard_;
  WallLog wall_log_;
  EngineStatistics::Messages delivered_;
  std::unique_ptr<Directory> directory_;
};

}  // namespace trainyard
