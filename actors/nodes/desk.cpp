// The node's side of the transport.

#include <fmt/core.h>

#include <caf/io/middleman.hpp>
#include <caf/openssl/manager.hpp>
#include <caf/openssl/publish.hpp>
#include <caf/typed_event_based_actor.hpp>
#include <csignal>
#include <map>

#include "actors/nodes/interfaces.hpp"
#include "actors/nodes/transport.hpp"
#include "actors/nodes/wire.hpp"
#include "actors/runtime.hpp"

namespace trainyard::nodes {
namespace {

constexpr size_t max_question_bytes = size_t{4} << 30;
constexpr size_t max_desks = 4096;

using Reply = caf::result<uint8_t, std::string>;

/// By default CAF prints a stray message, and a stray error ends the actor.
void ignore_strays(caf::scheduled_actor& actor) {
  actor.set_default_handler(caf::drop);
  actor.set_error_handler([](caf::error&) {});
}

class DeskActor final : public Desk::base {
 public:
  DeskActor(caf::actor_config& config, std::shared_ptr<Conversation> conversation)
      : Desk::base(config), conversation_(std::move(conversation)) {}

  // The actor itself lasts for as long as anyone holds its handle.
  void on_exit() override { conversation_.reset(); }

 private:
  behavior_type make_behavior() override {
    ignore_strays(*this);
    return {
        [this](ask_atom, uint8_t question, const std::string& bytes) -> Reply {
          return answer(static_cast<Question>(question), std::exchange(question_, {}) + bytes);
        },
        [this](piece_atom, const std::string& bytes) -> Reply {
          if (question_.size() + bytes.size() > max_question_bytes) {
            question_ = {};
            return reply(failed, "a node takes at most 4 GiB at once; trim the input files");
          }
          question_ += bytes;
          return reply(continued, "");
        },
        [this](more_atom) -> Reply { return next_piece(); },
    };
  }

  static Reply reply(Status status, std::string bytes) {
    return {static_cast<uint8_t>(status), std::move(bytes)};
  }

  Reply answer(Question question, const std::string& bytes) {
    try {
      answer_ = conversation_->answer(question, bytes);
      answered_ = 0;
      return next_piece();
    } catch (const Interrupted&) {
      return reply(unable, "it was told to stop");
    } catch (const NodeLost& error) {
      return reply(unable, error.what());
    } catch (const MalformedMessage& error) {
      return reply(unable, error.what());
    } catch (const InputError& error) {
      return reply(refused, error.what());
    } catch (const std::bad_alloc&) {
      return reply(failed, "out of memory; give the node fewer --threads");
    } catch (const std::exception& error) {
      return reply(failed, error.what());
    }
  }

  Reply next_piece() {
    std::string piece = answer_.substr(answered_, piece_bytes);
    answered_ += piece.size();
    return reply(answered_ < answer_.size() ? continued : complete, std::move(piece));
  }

  std::shared_ptr<Conversation> conversation_;
  std::string question_;
  std::string answer_;
  size_t answered_ = 0;
};

/// Gives each client a desk, and watches the client, since a busy desk reads no messages.
class DoorActor final : public Door::base {
 public:
  DoorActor(caf::actor_config& config, std::shared_ptr<Service> service)
      : Door::base(config), service_(std::move(service)) {}

 private:
  struct Visit {
    Desk desk;
    std::weak_ptr<Conversation> conversation;
  };

  behavior_type make_behavior() override {
    ignore_strays(*this);
    set_exit_handler([](caf::exit_msg&) {});
    set_down_handler([this](caf::down_msg& down) { see_off(down.source); });
    return {
        [this](
            hello_atom,
            const std::string& build) -> caf::result<std::string, uint32_t, uint32_t, caf::strong_actor_ptr> {
          const Welcome welcome = service_->welcome();
          const bool admitted = build == welcome.build && current_sender() && visits_.size() < max_desks;
          return {welcome.build, welcome.threads, welcome.free_threads,
                  admitted ? admit(current_sender()) : caf::strong_actor_ptr()};
        },
    };
  }

  caf::strong_actor_ptr admit(const caf::strong_actor_ptr& client) {
    see_off(client->address());
    const std::shared_ptr<Conversation> conversation = service_->converse();
    const Desk desk = spawn<DeskActor, caf::detached>(conversation);
    visits_[client->address()] = {desk, conversation};
    monitor(client);
    return caf::actor_cast<caf::strong_actor_ptr>(desk);
  }

  void see_off(const caf::actor_addr& client) {
    const auto visit = visits_.find(client);
    if (visit == visits_.end()) return;
    if (const auto conversation = visit->second.conversation.lock()) conversation->abandon();
    send_exit(visit->second.desk, caf::exit_reason::user_shutdown);
    visits_.erase(visit);
  }

  std::shared_ptr<Service> service_;
  std::map<caf::actor_addr, Visit> visits_;
};

}  // namespace

ActorRuntime networked_runtime(const std::optional<TlsFiles>& tls) {
  using namespace std::chrono_literals;
  std::signal(SIGPIPE, SIG_IGN);  // OpenSSL writes to sockets whose peer may have gone.
  std::unique_ptr<caf::actor_system_config> config = quiet_config();
  config->load<caf::io::middleman>();
  config->set("middleman.heartbeat-interval", caf::timespan(1s));
  config->set("middleman.connection-timeout", caf::timespan(8s));
  config->set("middleman.workers", 0);  // Handing a message to another thread costs more than decoding it.
  if (tls) {
    prepare_tls(*tls);
    config->load<caf::openssl::manager>();
    config->openssl_certificate = tls->certificate;
    config->openssl_key = tls->key;
    config->openssl_cafile = tls->authority;
  }
  return ActorRuntime(std::make_unique<ActorRuntime::System>(std::move(config)));
}

uint16_t publish(ActorRuntime& runtime, const Address& address, std::shared_ptr<Service> service) {
  caf::actor_system& system = runtime.system().system;
  const Door door = system.spawn<DoorActor>(std::move(service));
  const char* host = address.host.c_str();
  const caf::expected<uint16_t> port = system.has_openssl_manager()
                                           ? caf::openssl::publish(door, address.port, host, true)
                                           : system.middleman().publish(door, address.port, host, true);
  if (!port)
    throw RunError(
        fmt::format("cannot listen on {}: the port is in use or reserved, or the address is not this "
                    "machine's; port 0 picks a free one",
                    address.describe()));
  return *port;
}

}  // namespace trainyard::nodes
