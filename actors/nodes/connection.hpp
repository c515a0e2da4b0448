#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "actors/nodes/errors.hpp"

namespace trainyard::nodes {

/// What a node tells a new client.
struct Welcome {
  std::string build;
  uint32_t threads = 0;
  uint32_t free_threads = 0;
};

/// A client's end of one session on a node, for one thread at a time. When it goes, the node drops all that
/// it has asked for. Calls that wait throw NodeLost if need be, and Interrupted soon after `stop` is true.
class Connection {
 public:
  /// Connects within a few seconds to a node of the same `build`.
  Connection(ActorRuntime& runtime, const Address& address, const std::string& build,
             const std::atomic<bool>& stop);
  ~Connection();

  const Welcome& welcome() const { return welcome_; }

  /// Waits for the response. May throw WorkFailed or WorkRefused.
  FileBatch request(SessionRequest request);

  void upload_inputs(const Files& inputs) { upload(false, inputs); }
  void upload_experiment(const std::string& name, const std::string& yaml) { upload(true, {{name, yaml}}); }

  /// Runs what was uploaded, and returns its results.
  Files run_point(uint32_t threads);

  void send(OrderBatch commands);

  /// Waits for news of a run's islands, or returns none if it is woken.
  ReportBatch receive();

  /// From any thread: ends the wait of `receive`, now or the next time.
  void wake();

  /// From any thread: acts at once as if `stop` were true.
  void interrupt();

  uint64_t bytes_sent() const;
  uint64_t bytes_received() const;

 private:
  struct State;

  void upload(bool is_experiment, const Files& files);

  std::unique_ptr<State> state_;
  Welcome welcome_;
};

}  // namespace trainyard::nodes
