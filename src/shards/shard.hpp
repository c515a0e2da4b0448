#pragma once

#include <array>
#include <vector>

#include "shards/packet_mail.hpp"
#include "shards/packet_network.hpp"

namespace trainyard {

/// One step of all shards. A window that is interrupted takes several. Whatever passes between threads is
/// double-buffered: a turn writes its `side`, and reads what the last wrote on the other.
struct Turn {
  Window window = 0;
  unsigned side = 0;
};

/// What shards know after a turn.
struct TurnStatus {
  Window next = no_window;  ///< The first window in which they, or shards that they wrote to, may have work.
  Window first_arrival = no_window;  ///< The first window of the arrivals that they have found.
  uint64_t events = 0;
  uint64_t busiest = 0;  ///< The events of the busiest one.

  void merge(const TurnStatus& other);
};

/// What the hosts ask of a communicator's session in one shard.
struct Command {
  enum class Kind : uint8_t { declare, start, set_priority };
  Time at;  ///< A declaration has none.
  packet::Session* session = nullptr;
  uint64_t value = 0;  ///< The elements, the member or the priority.
  Kind kind = Kind::declare;
};

/// An island's links in some racks. It takes commands and other shards' packets, and gives arrivals.
class alignas(128) Shard {
 public:
  /// Begins at `window`. `setup` must outlive it.
  Shard(const PacketSetup& setup, uint32_t index, Window window);

  packet::Wires& wires() { return wires_; }
  PacketMail& mail() { return mail_; }

  /// Keeps `command` until its window. The hosts may call this while it prepares or does deferred work.
  void add(const Command& command) { commands_.push_back(command); }

  /// Begins a turn with what needs no commands, while the hosts may still be running.
  void prepare(Turn turn);

  /// Handles the rest of the window. With `may_defer`, the calls for deferred work must follow.
  TurnStatus run(Turn turn, bool may_defer);

  /// Instead of `run`: handles all commands, and the packets before `at`. Returns the number of those.
  uint64_t run_until(Turn turn, Time at);

  /// Each does about half of what `run` has deferred because no other shard waits for it.
  void begin_deferred();
  void finish_deferred();

  /// Moves the arrivals of the last turn on `side` to the end of `arrivals`.
  void take_arrivals(unsigned side, std::vector<Arrival>& arrivals);

  /// Its thread has just spent `seconds` waiting for others.
  void waited(double seconds);

  /// Moves its counts and wall spans to `account`.
  void settle(PacketAccount& account);

 private:
  struct alignas(128) Arrivals {
    std::vector<Arrival> found;
  };

  void run_commands(Window window, Time end);
  void log(double began, WallSpan::Activity activity) {
    wall_log_.add(began, ActorKind::shard, wires_.shard(), 0, activity);
  }

  const Partition& partition_;
  packet::Wires wires_;
  PacketMail mail_;
  WallLog wall_log_;
  alignas(128) std::vector<Command> commands_;
  std::array<Arrivals, 2> arrivals_;  ///< By side.
};

}  // namespace trainyard
