#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>

#include "actors/nodes/address.hpp"
#include "actors/nodes/tls.hpp"
#include "actors/nodes/wire.hpp"
#include "actors/simulate.hpp"

// Questions and answers between a client and a node, over CAF. What they hold is in turns.hpp and errand.hpp.

namespace trainyard::nodes {

/// An actor system with CAF's networking, under mutual TLS if there are files for it.
ActorRuntime networked_runtime(const std::optional<TlsFiles>& tls);

enum class Question : uint8_t {
  open_shards,
  take_turn,
  close_shards,
  keep_files,
  claim_core,
  free_core,
  run_errand
};

/// What a node tells a new client.
struct Welcome {
  std::string build;
  uint32_t threads = 0;
  uint32_t free_threads = 0;
};

/// A node is out of reach or cannot serve. It is not the fault of the work that it had.
class NodeLost : public RunError {
 public:
  using RunError::RunError;
  NodeLost(const Address& node, const std::string& why)
      : RunError("lost node " + node.describe() + ": " + why) {}
};

/// The work that a node was given has failed, as it would anywhere.
struct WorkFailed : RunError {
  WorkFailed(const Address& node, const std::string& reason)
      : RunError("on node " + node.describe() + ": " + reason), why(reason) {}
  std::string why;
};

/// The work has met a limit on input. The message and the exit status are those of a run without nodes.
struct WorkRefused : InputError {
  explicit WorkRefused(const std::string& reason) : InputError({}, reason) {}
};

/// A client's end of one conversation with a node, for one thread at a time. When it goes, the node drops all
/// that it has asked for. Every call throws NodeLost if need be, and Interrupted soon after `stop` is true.
class Line {
 public:
  /// Connects within a few seconds to a node of the same `build`.
  Line(ActorRuntime& runtime, const Address& address, const std::string& build,
       const std::atomic<bool>& stop);
  ~Line();

  const Welcome& welcome() const { return welcome_; }

  /// Does not wait for the answer.
  void ask(Question question, std::string bytes);

  /// May throw WorkFailed or WorkRefused.
  std::string answer();

  template <class Value>
  Value answer_as() {
    try {
      return decode<Value>(answer());
    } catch (const MalformedMessage& error) {
      throw NodeLost(address_, error.what());
    }
  }

  /// Between questions: only checks that the node is still there.
  void check();

  uint64_t bytes_sent() const { return bytes_sent_; }
  uint64_t bytes_received() const { return bytes_received_; }

 private:
  struct Ends;
  std::unique_ptr<Ends> ends_;
  Address address_;
  Welcome welcome_;
  uint64_t bytes_sent_ = 0;
  uint64_t bytes_received_ = 0;
};

/// A node's end of one Line. It has a thread to itself, and may block.
class Conversation {
 public:
  virtual ~Conversation() = default;

  /// What it throws reaches the client. NodeLost, MalformedMessage and Interrupted tell the client to turn
  /// elsewhere.
  virtual std::string answer(Question question, const std::string& bytes) = 0;

  /// From another thread: the client has gone, so `answer` should give up soon.
  virtual void abandon() = 0;
};

/// What a node offers.
class Service {
 public:
  virtual ~Service() = default;
  virtual Welcome welcome() = 0;
  virtual std::shared_ptr<Conversation> converse() = 0;
};

/// Serves at the numeric `address` until the program ends, and returns the port.
uint16_t publish(ActorRuntime& runtime, const Address& address, std::shared_ptr<Service> service);

}  // namespace trainyard::nodes
