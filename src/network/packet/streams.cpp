// Host-based algorithms: each channel is a stream of acknowledged packets, and each member releases its
// shares round by round.

#include <algorithm>
#include <cmath>

#include "network/packet/wires.hpp"

namespace trainyard::packet {
namespace {

/// A stream's first steps; one for each hop follows.
enum Role : uint32_t {
  acknowledgement,
  data,  ///< The receiver has the packets before this sequence number.
  timer,
  roles
};

class Streams final : public Session {
 public:
  Streams(Wires& wires, CommunicatorId id, const std::shared_ptr<const RoutedPlan>& routed)
      : Session(wires, id, routed), streams_(plan().channels.size()), members_(plan().members.size()) {
    for (uint32_t index = 0; index < streams_.size(); ++index) describe(index);
  }

  void declare(uint64_t elements) override {
    elements_.declare(elements, [this] { return oldest_needed(); });
    for (const uint32_t index : local_inlets_)
      if (streams_[index].landing_collective + 1 == elements_.declared()) expect_share(index);
  }

  void start(Tick now, MemberId member) override {
    ++members_[member].started;
    advance(now, members_[member]);
  }

  void reached_target(Inlet& inlet, Tick at) override {
    Stream& stream = streams_[inlet.index];
    const uint64_t known = inlet.known.prefix();
    wires().schedule_at_worker(at, stream.first_step + data, {static_cast<uint32_t>(known)});
    while (stream.landing_collective < elements_.declared() && known >= stream.share_end) {
      if (++stream.landing_round == channel(inlet.index).rounds) {
        inlet_complete(channel(inlet.index).to, stream.landing_collective++, at);
        stream.landing_round = 0;
      }
      if (stream.landing_collective < elements_.declared()) expect_share(inlet.index);
    }
    if (!stream.feeds.empty()) inlet.target = known + 1;
  }

  void handle(Tick now, uint32_t argument, Packet packet) override {
    const uint32_t index = argument / roles;
    Stream& stream = streams_[index];
    if (argument % roles == acknowledgement) {
      if (wires().repeats() && !stream.acknowledged.insert(packet.sequence)) return;
      --stream.unacknowledged;
      send_what_fits(now, stream);
    } else if (argument % roles == data) {
      receive(now, index, packet.sequence);
    } else if (!stream.acknowledged.contains(packet.sequence)) {
      send(now, stream, packet.sequence, packet.priority + 1);
    }
  }

 private:
  /// One channel. Its counts of packets run on from collective to collective.
  struct Stream : SendCounts {
    // The sender's side.
    StepId first_step = 0;
    std::vector<Exit> exits;  ///< Of all its hops in this shard.
    uint64_t released = 0;
    SequenceSet acknowledged;

    // The receiver's side, as packets enter the last link.
    Inlet inlet;
    uint64_t share_end = 0;
    uint64_t landing_collective = 0;
    uint32_t landing_round = 0;

    // The receiver's side, as they arrive.
    uint64_t arrived = 0;
    uint64_t needed = 0;
    std::vector<uint32_t> feeds;
  };

  /// A member's channels in one stage.
  struct Part {
    uint32_t stage = 0;
    uint32_t rounds = 0;
    std::vector<uint32_t> sends;
    std::vector<uint32_t> receives;
  };

  struct Progress {
    std::vector<Part> parts;
    uint64_t started = 0;
    uint64_t collective = 0;  ///< With `part` and `round`, the next round to begin.
    uint32_t part = 0;
    uint32_t round = 0;
    uint32_t missing_shares = 0;
  };

  const Channel& channel(uint32_t index) const { return plan().channels[index]; }

  void wire() override {
    wires().expect_streams();
    StepId next = first_step();
    for (uint32_t index = 0; index < streams_.size(); ++index) {
      streams_[index].first_step = next;
      next += roles + static_cast<uint32_t>(channel(index).route.hops.size());
      wire_route(index);
      wire_ends(index);
    }
  }

  void wire_route(uint32_t index) {
    Stream& stream = streams_[index];
    stream.exits.clear();
    const std::vector<Route::Hop>& hops = channel(index).route.hops;
    const std::vector<Link>& links = wires().topology().links();
    const StepId first_hop = stream.first_step + roles;
    std::vector<size_t> first_exits(hops.size());
    for (uint32_t hop = 0; hop < hops.size(); ++hop) {
      const LinkId link = hops[hop].link;
      first_exits[hop] = stream.exits.size();
      if (wires().shard_of_link(link) != wires().shard()) continue;
      for (uint32_t next = hop + 1; next < hops.size(); ++next)
        if (links[hops[next].link].from == links[link].to)
          stream.exits.push_back(
              wires().exit_to(link, first_hop + next, wires().shard_of_link(hops[next].link)));
      if (hop + 1 == hops.size()) {
        Exit& last = stream.exits.emplace_back(wires().exit_to(link, stream.first_step + acknowledgement, 0));
        last.kind = Exit::stream;
        last.inlet = &stream.inlet;
      }
    }
    first_exits.push_back(stream.exits.size());
    for (uint32_t hop = 0; hop < hops.size(); ++hop) {
      Step& sending = step(first_hop + hop);
      const std::span<Exit> exits(stream.exits.data() + first_exits[hop],
                                  first_exits[hop + 1] - first_exits[hop]);
      // Sprays begin on different paths, by a number that no other communicator affects.
      const StepId turn = (hop == 0 ? stream.first_step : first_hop + hop) - first_step();
      if (exits.size() > 1)
        std::rotate(exits.data(), &exits[turn % exits.size()], exits.data() + exits.size());
      sending.set_exits(exits);
      // Where packets are repeated, a switch's memory ties all its ports together.
      const bool to_cards = hop + 1 == hops.size() && !wires().repeats();
      wires().lanes().put_at_port(first_hop + hop, {links[hops[hop].link].from, to_cards}, hops[hop].link);
      if (sending.exit_count <= 1) continue;
      sending.kind = Step::Kind::spray;
      sending.argument =
          static_cast<uint32_t>(std::lround(1 / hops[hop].share));  // It sees every nth packet.
    }
  }

  Part& part_of(MemberId member, const Channel& channel) {
    std::vector<Part>& parts = members_[member].parts;
    if (parts.empty() || parts.back().stage != channel.stage) parts.push_back({.stage = channel.stage});
    parts.back().rounds = std::max(parts.back().rounds, channel.rounds);
    return parts.back();
  }

  void wire_sender(Stream& stream) {
    const Step& first_hop = step(stream.first_step + roles);
    for (const Exit& exit : std::span(first_hop.exits, first_hop.exit_count)) wires().add_worker_exit(exit);
    if (wires().port_kind() != PortKind::plain || first_hop.exit_count != 1) return;
    Step& acknowledged = step(stream.first_step + acknowledgement);
    acknowledged.kind = Step::Kind::acknowledge;
    acknowledged.first_exit = first_hop.first_exit;
    acknowledged.sender = &stream;
  }

  void wire_ends(uint32_t index) {
    Stream& stream = streams_[index];
    const Channel& wired = channel(index);
    for (const Role role : {acknowledgement, data, timer})
      handle_at(stream.first_step + role, index * roles + role);
    put_at_member(stream.first_step + acknowledgement, wired.from);
    put_at_member(stream.first_step + timer, wired.from);
    put_at_member(stream.first_step + data, wired.to);
    if (is_local(wired.from)) wire_sender(stream);
  }

  void describe(uint32_t index) {
    Stream& stream = streams_[index];
    const Channel& wired = channel(index);
    if (is_local(wired.from)) {
      part_of(wired.from, wired).sends.push_back(index);
      for (const uint32_t feeder : wired.fed_by) streams_[feeder].feeds.push_back(index);
    }
    if (!is_local(wired.to)) return;
    part_of(wired.to, wired).receives.push_back(index);
    add_inlet(wired.to);
    local_inlets_.push_back(index);
    stream.inlet.session = this;
    stream.inlet.index = index;
    stream.inlet.acknowledgement_delay = static_cast<Tick>(wired.route.latency.ticks());
    stream.inlet.sender_shard = wires().shard_of_worker(plan().members[wired.from].worker);
  }

  uint64_t oldest_needed() const {
    uint64_t oldest = elements_.declared();
    for (const Progress& member : members_)
      if (!member.parts.empty()) oldest = std::min(oldest, member.collective);
    for (const uint32_t index : local_inlets_) oldest = std::min(oldest, streams_[index].landing_collective);
    return oldest;
  }

  void expect_share(uint32_t index) {
    Stream& stream = streams_[index];
    stream.share_end += plan().packets(channel(index), elements_[stream.landing_collective]);
    stream.inlet.target = stream.feeds.empty() ? stream.share_end : stream.inlet.known.prefix() + 1;
  }

  /// Begins every round that the member can.
  void advance(Tick now, Progress& member) {
    while (member.missing_shares == 0 && member.collective < member.started && !member.parts.empty()) {
      const Part& part = member.parts[member.part];
      const uint64_t elements = elements_[member.collective];
      for (const uint32_t index : part.sends) {
        if (member.round >= channel(index).rounds) continue;
        streams_[index].released += plan().packets(channel(index), elements);
        release(now, index);
      }
      for (const uint32_t index : part.receives) {
        if (member.round >= channel(index).rounds) continue;
        Stream& stream = streams_[index];
        stream.needed += plan().packets(channel(index), elements);
        if (stream.arrived < stream.needed) ++member.missing_shares;
      }
      if (++member.round < part.rounds) continue;
      member.round = 0;
      if (++member.part < member.parts.size()) continue;
      member.part = 0;
      ++member.collective;
    }
  }

  void receive(Tick now, uint32_t index, uint32_t sequence) {
    Stream& stream = streams_[index];
    const bool was_missing = stream.arrived < stream.needed;
    stream.arrived += sequence - static_cast<uint32_t>(stream.arrived);
    for (const uint32_t fed : stream.feeds) release(now, fed);
    if (!was_missing || stream.arrived < stream.needed) return;
    Progress& member = members_[channel(index).to];
    --member.missing_shares;
    advance(now, member);
  }

  void release(Tick now, uint32_t index) {
    Stream& stream = streams_[index];
    stream.sendable = stream.released;
    for (const uint32_t feeder : channel(index).fed_by)
      stream.sendable = std::min(stream.sendable, streams_[feeder].arrived);
    send_what_fits(now, stream);
  }

  void send_what_fits(Tick now, Stream& stream) {
    for (; stream.sent < stream.sendable && stream.unacknowledged < wires().slots(); ++stream.unacknowledged)
      send(now, stream, static_cast<uint32_t>(stream.sent++), 1);
  }

  void send(Tick now, const Stream& stream, uint32_t sequence, uint32_t tries) {
    const Packet packet{sequence, 0, priority(), tries > 1};
    const Step& first_hop = step(stream.first_step + roles);
    const uint32_t paths = first_hop.exit_count;
    const Exit& exit = paths == 1 ? first_hop.first_exit : first_hop.exits[sequence % paths];
    wires().send(exit, now, packet);
    if (wires().repeats()) wires().start_timer(now, stream.first_step + timer, packet, tries, exit);
  }

  std::vector<Stream> streams_;  ///< By channel.
  std::vector<Progress> members_;
  std::vector<uint32_t> local_inlets_;
  Sizes elements_;
};

}  // namespace

size_t stream_steps(const RoutedPlan& plan) {
  size_t count = 0;
  for (const Channel& channel : plan.channels) count += roles + channel.route.hops.size();
  return count;
}

std::unique_ptr<Session> make_streams(Wires& wires, CommunicatorId id,
                                      const std::shared_ptr<const RoutedPlan>& plan) {
  return std::make_unique<Streams>(wires, id, plan);
}

}  // namespace trainyard::packet
