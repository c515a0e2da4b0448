#include "actors/nodes/connection.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <caf/io/middleman.hpp>
#include <caf/io/network/default_multiplexer.hpp>
#include <caf/openssl/remote_actor.hpp>
#include <caf/scoped_actor.hpp>
#include <caf/send.hpp>
#include <future>
#include <thread>

#include "actors/nodes/file_transfer.hpp"
#include "actors/nodes/interfaces.hpp"
#include "actors/runtime.hpp"

namespace trainyard::nodes {
namespace {

constexpr std::chrono::milliseconds between_stop_checks{50};
constexpr std::chrono::seconds patience_to_connect{5};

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
ListenerHandle find_listener(caf::actor_system& system, const Address& address, std::atomic<bool>& reached) {
  // CAF makes all its connections on one thread, where an unreachable host would hold up the others.
  const auto probe = caf::io::network::new_tcp_connection(address.host, address.port);
  if (!probe) return {};
  close(*probe);
  reached = true;
  // A heartbeat that falls within the handshake can abort it.
  for (int attempt = 0; attempt < 3; ++attempt) {
    const caf::expected<ListenerHandle> listener =
        system.has_openssl_manager()
            ? caf::openssl::remote_actor<ListenerHandle>(system, address.host, address.port)
            : system.middleman().remote_actor<ListenerHandle>(address.host, address.port);
    if (listener) return *listener;
  }
  return {};
}

ListenerHandle connect_to(caf::actor_system& system, const Address& address, const std::atomic<bool>& stop) {
  const auto reached = std::make_shared<std::atomic<bool>>(false);
  std::packaged_task<ListenerHandle()> search(
      [&system, address, reached] { return find_listener(system, address, *reached); });
  std::future<ListenerHandle> found = search.get_future();
  std::thread(std::move(search)).detach();  // It cannot be cancelled, and a networked system never goes.
  for (const auto deadline = std::chrono::steady_clock::now() + patience_to_connect;
       std::chrono::steady_clock::now() < deadline;) {
    if (stop) throw Interrupted();
    if (found.wait_for(between_stop_checks) != std::future_status::ready) continue;
    if (ListenerHandle listener = found.get()) return listener;
    break;
  }
  throw *reached ? not_admitted(address, system.has_openssl_manager()) : nobody_answers(address);
}

}  // namespace

struct Connection::State {
  State(caf::actor_system& system, Address node, const std::atomic<bool>& stop_flag)
      : self(system, true), address(std::move(node)), stop(stop_flag) {}

  /// Gives one of `handlers` its message if one comes soon.
  template <class... Handlers>
  void poll(Handlers... handlers) {
    self->receive(
        handlers..., [&](flush_atom) { woken = true; }, [&](const caf::down_msg&) { gone = true; },
        [&](const caf::error&) { gone = true; }, caf::after(between_stop_checks) >> [] {});
    if (stop || interrupted) throw Interrupted();
    if (gone) throw NodeLost(address, "it has died, frozen or been cut off");
  }

  /// The session's next message, if one comes soon. Any other than the `Wanted` kind is out of turn.
  template <class Wanted, class Other>
  std::optional<Wanted> poll_for() try {
    std::optional<Checked<Wanted>> message;
    bool in_turn = true;
    poll([&](Checked<Wanted>& wanted) { message = std::move(wanted); },
         [&](const Checked<Other>&) { in_turn = false; });
    expect(in_turn, "it is out of turn");
    if (!message) return std::nullopt;
    return received.verify(*message);
  } catch (const MalformedMessage& error) {
    throw NodeLost(address, error.what());
  }

  caf::scoped_actor self;
  Address address;
  const std::atomic<bool>& stop;
  std::atomic<bool> interrupted = false;
  SessionHandle session;
  RunningChecksum sent;
  RunningChecksum received;
  bool woken = false;
  bool gone = false;
};

Connection::Connection(ActorRuntime& runtime, const Address& address, const std::string& build,
                       const std::atomic<bool>& stop)
    : state_(std::make_unique<State>(runtime.system().system, address, stop)) {
  const ListenerHandle listener = connect_to(runtime.system().system, address, stop);
  state_->self->monitor(listener);
  state_->self->send(listener, hello_atom::value, build);
  bool welcomed = false;
  for (const auto deadline = std::chrono::steady_clock::now() + patience_to_connect; !welcomed;) {
    if (std::chrono::steady_clock::now() > deadline) throw nobody_answers(address);
    state_->poll([&](std::string& theirs, uint32_t threads, uint32_t free, caf::strong_actor_ptr& session) {
      welcome_ = {std::move(theirs), threads, free};
      state_->session = caf::actor_cast<SessionHandle>(session);
      welcomed = true;
    });
  }
  if (welcome_.build != build)
    throw NodeLost(
        fmt::format("node {} runs another build of trainyard ({}; this one is {}), which could give "
                    "other results; copy this executable there and restart the node",
                    address.describe(), welcome_.build.substr(0, 12), build.substr(0, 12)));
  if (!state_->session)
    throw NodeLost(fmt::format("node {} has too many clients; try later", address.describe()));
  state_->self->monitor(state_->session);
}

Connection::~Connection() = default;

FileBatch Connection::request(SessionRequest request) {
  state_->self->send(state_->session, state_->sent.sign(std::move(request)));
  std::optional<SessionResponse> response;
  while (!response) response = state_->poll_for<SessionResponse, ReportBatch>();
  if (response->failure.kind != Failure::Kind::none) throw_failure(response->failure, state_->address);
  return std::move(response->results);
}

void Connection::upload(bool is_experiment, const Files& files) {
  FileSender sender(files);
  for (bool last = false; !last;) {
    FileBatch batch = sender.next();
    last = batch.last;
    request({Upload{is_experiment, std::move(batch)}});
  }
}

Files Connection::run_point(uint32_t threads) {
  FileReceiver results;
  for (FileBatch batch = request({RunPoint{threads}});; batch = request({Download{}})) {
    results.add(batch);
    if (batch.last) return results.take();
  }
}

void Connection::send(OrderBatch commands) {
  state_->self->send(state_->session, state_->sent.sign(std::move(commands)));
}

ReportBatch Connection::receive() {
  while (!std::exchange(state_->woken, false))
    if (std::optional<ReportBatch> news = state_->poll_for<ReportBatch, SessionResponse>())
      return std::move(*news);
  return {};
}

void Connection::wake() {
  caf::anon_send(caf::actor_cast<caf::actor>(state_->self), flush_atom::value);
}

void Connection::interrupt() {
  state_->interrupted = true;
  wake();
}

uint64_t Connection::bytes_sent() const {
  return state_->sent.bytes();
}

uint64_t Connection::bytes_received() const {
  return state_->received.bytes();
}

}  // namespace trainyard::nodes
