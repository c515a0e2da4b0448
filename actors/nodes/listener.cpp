#include "actors/nodes/listener.hpp"

#include <fmt/core.h>

#include <caf/io/middleman.hpp>
#include <caf/openssl/manager.hpp>
#include <caf/openssl/publish.hpp>
#include <caf/send.hpp>
#include <caf/typed_event_based_actor.hpp>
#include <csignal>
#include <map>

#include "actors/nodes/interfaces.hpp"
#include "actors/nodes/session.hpp"
#include "actors/runtime.hpp"

namespace trainyard::nodes {
namespace {

constexpr size_t max_sessions = 4096;

/// By default CAF prints a stray message, and a stray error ends the actor.
void ignore_strays(caf::scheduled_actor& actor) {
  actor.set_default_handler(caf::drop);
  actor.set_error_handler([](caf::error&) {});
}

/// Carries messages to and from a Session. It has a thread to itself, since requests may take long.
class SessionActor final : public SessionHandle::base {
 public:
  SessionActor(caf::actor_config& config, std::shared_ptr<Session> session, ClientHandle client)
      : SessionHandle::base(config), session_(std::move(session)), client_(std::move(client)) {}

  // The actor itself lasts for as long as anyone holds its handle.
  void on_exit() override {
    session_.reset();
    client_ = nullptr;
  }

 private:
  behavior_type make_behavior() override {
    ignore_strays(*this);
    session_->on_news([weak = address()] {
      if (const auto self = caf::actor_cast<SessionHandle>(weak)) caf::anon_send(self, flush_atom::value);
    });
    return {
        [this](Checked<SessionRequest>& request) { return sent_.sign(answer(request)); },
        [this](Checked<OrderBatch>& commands) { obey(commands); },
        [this](flush_atom) {
          for (ReportBatch& news : session_->take_news()) send(client_, sent_.sign(std::move(news)));
        },
    };
  }

  SessionResponse answer(Checked<SessionRequest>& request) try {
    return {.results = session_->answer(received_.verify(request))};
  } catch (...) {
    session_->drop_work();
    return {failure_of(std::current_exception())};
  }

  void obey(Checked<OrderBatch>& commands) try { session_->obey(received_.verify(commands)); } catch (...) {
    session_->drop_work();
    send(client_, sent_.sign(ReportBatch{{failure_of(std::current_exception())}}));
  }

  std::shared_ptr<Session> session_;
  ClientHandle client_;
  RunningChecksum sent_;
  RunningChecksum received_;
};

/// Gives each client a session, and watches the client, since a busy session reads no messages.
class ListenerActor final : public ListenerHandle::base {
 public:
  ListenerActor(caf::actor_config& config, std::shared_ptr<Node> node)
      : ListenerHandle::base(config), node_(std::move(node)) {}

 private:
  struct Client {
    SessionHandle actor;
    std::weak_ptr<Session> session;
  };

  behavior_type make_behavior() override {
    ignore_strays(*this);
    set_exit_handler([](caf::exit_msg&) {});
    set_down_handler([this](caf::down_msg& down) { end_session(down.source); });
    return {
        [this](
            hello_atom,
            const std::string& build) -> caf::result<std::string, uint32_t, uint32_t, caf::strong_actor_ptr> {
          const bool admitted = build == node_->build() && current_sender() && clients_.size() < max_sessions;
          return {node_->build(), node_->threads(), node_->cores().free(),
                  admitted ? admit(current_sender()) : caf::strong_actor_ptr()};
        },
    };
  }

  caf::strong_actor_ptr admit(const caf::strong_actor_ptr& client) {
    end_session(client->address());
    const auto session = std::make_shared<Session>(node_);
    const SessionHandle actor =
        spawn<SessionActor, caf::detached>(session, caf::actor_cast<ClientHandle>(client));
    clients_[client->address()] = {actor, session};
    monitor(client);
    return caf::actor_cast<caf::strong_actor_ptr>(actor);
  }

  void end_session(const caf::actor_addr& address) {
    const auto client = clients_.find(address);
    if (client == clients_.end()) return;
    if (const auto session = client->second.session.lock()) session->abandon();
    send_exit(client->second.actor, caf::exit_reason::user_shutdown);
    clients_.erase(client);
  }

  std::shared_ptr<Node> node_;
  std::map<caf::actor_addr, Client> clients_;
};

}  // namespace

ActorRuntime networked_runtime(uint32_t threads, const std::optional<TlsFiles>& tls) {
  using namespace std::chrono_literals;
  std::signal(SIGPIPE, SIG_IGN);  // OpenSSL writes to sockets whose peer may have gone.
  std::unique_ptr<caf::actor_system_config> config = runtime_config(threads);
  config->load<caf::io::middleman>();
  config->set("middleman.heartbeat-interval", caf::timespan(1s));
  config->set("middleman.connection-timeout", caf::timespan(8s));
  config->set("middleman.workers", 0);  // Handing a message to another thread costs more than decoding it.
  config->add_message_type<Checked<SessionRequest>>("request");
  config->add_message_type<Checked<SessionResponse>>("response");
  config->add_message_type<Checked<OrderBatch>>("commands");
  config->add_message_type<Checked<ReportBatch>>("news");
  if (tls) {
    prepare_tls(*tls);
    config->load<caf::openssl::manager>();
    config->openssl_certificate = tls->certificate;
    config->openssl_key = tls->key;
    config->openssl_cafile = tls->authority;
  }
  return ActorRuntime(std::make_unique<ActorRuntime::System>(std::move(config)));
}

uint16_t publish(ActorRuntime& runtime, const Address& address, std::shared_ptr<Node> node) {
  caf::actor_system& system = runtime.system().system;
  // Islands keep the pool's threads busy.
  const ListenerHandle listener = system.spawn<ListenerActor, caf::detached>(std::move(node));
  const char* host = address.host.c_str();
  const caf::expected<uint16_t> port = system.has_openssl_manager()
                                           ? caf::openssl::publish(listener, address.port, host, true)
                                           : system.middleman().publish(listener, address.port, host, true);
  if (!port)
    throw RunError(
        fmt::format("cannot listen on {}: the port is in use or reserved, or the address is not this "
                    "machine's; port 0 picks a free one",
                    address.describe()));
  return *port;
}

}  // namespace trainyard::nodes
