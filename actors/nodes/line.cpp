// The client's side of the transport.

#include <fmt/core.h>
#include <unistd.h>

#include <caf/io/middleman.hpp>
#include <caf/io/network/default_multiplexer.hpp>
#include <caf/openssl/remote_actor.hpp>
#include <caf/scoped_actor.hpp>
#include <future>
#include <thread>

#include "actors/nodes/interfaces.hpp"
#include "actors/nodes/transport.hpp"
#include "actors/runtime.hpp"

namespace trainyard::nodes {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds between_stop_checks = 50ms;
constexpr std::chrono::seconds patience_to_connect = 5s;

NodeLost nobody_answers(const Address& address) {
  return NodeLost(fmt::format("nobody answers at {}; check the address, and that `trainyard node` runs there",
                              address.describe()));
}

NodeLost not_admitted(const Address& address, bool tls) {
  return NodeLost(fmt::format(
      "{} refused the connection or does not answer as a node: {}", address.describe(),
      tls ? "it may not use TLS, or its certificate and ours do not come from the authorities that each "
            "trusts"
          : "it may be frozen, be another program, or need TLS (--tls-cert, --tls-key and --tls-ca)"));
}

/// Blocks for as long as the operating system likes. `reached` says whether anything listens.
Door find_door(caf::actor_system& system, const Address& address, std::atomic<bool>& reached) {
  // CAF makes all its connections on one thread, where an unreachable host would hold up the others.
  const auto probe = caf::io::network::new_tcp_connection(address.host, address.port);
  if (!probe) return {};
  close(*probe);
  reached = true;
  // A heartbeat that falls within the handshake can abort it.
  for (int attempt = 0; attempt < 3; ++attempt) {
    const caf::expected<Door> door =
        system.has_openssl_manager() ? caf::openssl::remote_actor<Door>(system, address.host, address.port)
                                     : system.middleman().remote_actor<Door>(address.host, address.port);
    if (door) return *door;
  }
  return {};
}

Door connect(caf::actor_system& system, const Address& address, const std::atomic<bool>& stop) {
  const auto reached = std::make_shared<std::atomic<bool>>(false);
  std::packaged_task<Door()> search(
      [&system, address, reached] { return find_door(system, address, *reached); });
  std::future<Door> found = search.get_future();
  std::thread(std::move(search)).detach();  // It cannot be cancelled, and a networked system never goes.
  for (const auto deadline = Clock::now() + patience_to_connect; Clock::now() < deadline;) {
    if (stop) throw Interrupted();
    if (found.wait_for(between_stop_checks) != std::future_status::ready) continue;
    if (Door door = found.get()) return door;
    break;
  }
  throw *reached ? not_admitted(address, system.has_openssl_manager()) : nobody_answers(address);
}

}  // namespace

struct Line::Ends {
  Ends(caf::actor_system& system, Address node, const std::atomic<bool>& stop_flag)
      : self(system, true), address(std::move(node)), stop(stop_flag) {}

  /// Gives `handler` its message if one comes within `wait`, and says whether one did.
  template <class Handler>
  bool receive(std::chrono::milliseconds wait, Handler handler) {
    bool came = true;
    self->receive(
        handler, [&](const caf::down_msg&) { gone = true; }, [&](const caf::error&) { gone = true; },
        caf::after(wait) >> [&] { came = false; });
    if (stop) throw Interrupted();
    if (gone) throw NodeLost(address, "it has died, frozen or been cut off");
    return came;
  }

  /// The desk's next reply, if one comes within `wait`. Its bytes are appended.
  std::optional<Status> reply_within(std::chrono::milliseconds wait, std::string& bytes) {
    std::optional<Status> status;
    std::string piece;
    receive(wait, [&](uint8_t code, std::string& content) {
      status = static_cast<Status>(code);
      piece = std::move(content);
    });
    if (status == failed) throw WorkFailed(address, piece);
    if (status == refused) throw WorkRefused(piece);
    if (status == unable) throw NodeLost(address, piece);
    bytes += piece;
    return status;
  }

  Status reply(std::string& bytes) {
    while (true)
      if (const std::optional<Status> status = reply_within(between_stop_checks, bytes)) return *status;
  }

  caf::scoped_actor self;
  Address address;
  const std::atomic<bool>& stop;
  Desk desk;
  bool gone = false;
};

Line::Line(ActorRuntime& runtime, const Address& address, const std::string& build,
           const std::atomic<bool>& stop)
    : ends_(std::make_unique<Ends>(runtime.system().system, address, stop)), address_(address) {
  const Door door = connect(runtime.system().system, address, stop);
  ends_->self->monitor(door);
  ends_->self->send(door, hello_atom::value, build);
  const auto welcomed = [&](std::string& theirs, uint32_t threads, uint32_t free,
                            caf::strong_actor_ptr& desk) {
    welcome_ = {std::move(theirs), threads, free};
    ends_->desk = caf::actor_cast<Desk>(desk);
  };
  for (const auto deadline = Clock::now() + patience_to_connect;
       !ends_->receive(between_stop_checks, welcomed);)
    if (Clock::now() > deadline) throw nobody_answers(address);
  if (welcome_.build != build)
    throw NodeLost(
        fmt::format("node {} runs another build of trainyard ({}; this one is {}), which could give "
                    "other results; copy this executable there and restart the node",
                    address.describe(), welcome_.build.substr(0, 12), build.substr(0, 12)));
  if (!ends_->desk)
    throw NodeLost(fmt::format("node {} has too many clients; try later", address.describe()));
  ends_->self->monitor(ends_->desk);
}

Line::~Line() = default;

void Line::ask(Question question, std::string bytes) {
  bytes_sent_ += bytes.size();
  size_t sent = 0;
  for (std::string nothing; bytes.size() - sent > piece_bytes; sent += piece_bytes) {
    ends_->self->send(ends_->desk, piece_atom::value, bytes.substr(sent, piece_bytes));
    ends_->reply(nothing);
  }
  bytes.erase(0, sent);
  ends_->self->send(ends_->desk, ask_atom::value, static_cast<uint8_t>(question), std::move(bytes));
}

std::string Line::answer() {
  std::string bytes;
  while (ends_->reply(bytes) == continued) ends_->self->send(ends_->desk, more_atom::value);
  bytes_received_ += bytes.size();
  return bytes;
}

void Line::check() {
  std::string nothing;
  ends_->reply_within(0ms, nothing);
}

}  // namespace trainyard::nodes
