#pragma once

#include "network/packet/sequence_set.hpp"
#include "network/packet/step.hpp"

namespace trainyard::packet {

class Region;

/// Where one stream, or one tree's results, reach a member. It counts packets as they enter the last link,
/// and so knows of each before it arrives.
class alignas(64) Inlet {
 public:
  /// `index` is its number in `session`, and `port` that of the last link.
  void connect(Session& session, uint32_t index, MemberId member, const Port& port, Tick notice);

  /// Counts a packet, and says whether it is new.
  bool insert(uint32_t sequence) { return known_.insert(sequence); }

  /// Where packets come in order, those that are far from the end need not be counted one by one.
  void insert_all_before(uint32_t sequence) { known_.insert_all_before(sequence); }

  /// So many packets before the end of a collective it is nearly done.
  uint64_t notice_packets() const { return notice_packets_; }

  /// Call after each new packet, which arrives `at`.
  void check(Tick at) {
    if (known_.size() >= alert_) [[unlikely]]
      look_closer(at);
  }

  /// The count of packets up to the first that is missing.
  uint64_t received() const { return known_.prefix(); }

  /// Its session is told whenever `received` has reached `count`.
  void set_target(uint64_t count);

  /// Its next collective has so many `packets`. Returns the count at which that is complete.
  uint64_t expect(uint64_t packets);

  /// Puts it on its region's list if it is nearly done, as if it were on none.
  void join_list();

  /// For an inlet on the list: how long its collective needs beyond the next packet. If it is no longer
  /// nearly done, this gives `no_tick`, and it must be taken off.
  Tick time_left();

  const Session& session() const { return *session_; }
  const Port& port() const { return *port_; }

  /// The region on whose list it is, if any.
  Region* listed_in() const { return listed_in_; }

  uint32_t index() const { return index_; }
  MemberId member() const { return member_; }

  Tick acknowledgement_delay = 0;  ///< For a stream.
  uint32_t answered_before =
      0;  ///< For results: those from this sequence number on mean nothing to the card.

 private:
  bool is_nearly_done() const { return known_.prefix() < end_ && known_.size() + notice_packets_ >= end_; }
  void look_closer(Tick at);
  void update();

  uint64_t alert_ = 0;  ///< The count at which it may have reached its target, or be nearly done.
  SequenceSet known_;
  uint64_t target_ = 0;
  uint64_t end_ = 0;
  uint64_t notice_packets_ = 0;
  Session* session_ = nullptr;
  const Port* port_ = nullptr;
  Region* listed_in_ = nullptr;
  uint32_t index_ = 0;
  MemberId member_ = 0;
};

}  // namespace trainyard::packet
