#include "actors/nodes/shard_process.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <system_error>

#include "actors/nodes/hosted_shards.hpp"

namespace trainyard::nodes {
namespace {

constexpr const char* role_variable = "TRAINYARD_NODE_SHARDS";

enum Verdict : uint8_t { answered, malformed, refused, failed };

/// `kind` is a Question on the way there, and a Verdict on the way back.
struct Frame {
  uint64_t kind = 0;
  std::string bytes;
};

/// Frames over one end of a socket pair.
class Pipe {
 public:
  Pipe(int socket, const std::atomic<bool>& stop) : socket_(socket), stop_(stop) {}

  void write(const Frame& frame) const {
    const Heading heading = {frame.kind, frame.bytes.size()};
    std::string bytes = std::string(reinterpret_cast<const char*>(&heading), sizeof heading) + frame.bytes;
    transfer(POLLOUT, bytes.data(), bytes.size());
  }

  Frame read() const {
    Heading heading{};
    transfer(POLLIN, reinterpret_cast<char*>(&heading), sizeof heading);
    Frame frame{heading[0], std::string(heading[1], '\0')};
    transfer(POLLIN, frame.bytes.data(), frame.bytes.size());
    return frame;
  }

 private:
  using Heading = std::array<uint64_t, 2>;

  void transfer(int16_t direction, char* bytes, size_t size) const {
    constexpr int patience_ms = 100;
    while (size > 0) {
      if (stop_) throw Interrupted();
      const ssize_t moved = direction == POLLIN ? recv(socket_, bytes, size, MSG_DONTWAIT)
                                                : send(socket_, bytes, size, MSG_DONTWAIT | MSG_NOSIGNAL);
      if (moved > 0) {
        bytes += moved;
        size -= moved;
      } else if (moved < 0 && (errno == EAGAIN || errno == EINTR)) {
        pollfd ready{socket_, direction};
        poll(&ready, 1, patience_ms);
      } else {
        throw NodeLost("the process that held this run's shards has crashed, or was killed");
      }
    }
  }

  int socket_;
  const std::atomic<bool>& stop_;
};

Frame reply_to(const Frame& asked, ActorRuntime& runtime, std::optional<HostedShards>& shards) try {
  const auto question = static_cast<Question>(asked.kind);
  if (question == Question::open_shards) {
    shards.emplace(runtime, decode<Lease>(asked.bytes));
    return {};
  }
  return {answered, question == Question::take_turn
                        ? encode(shards->take_turn(decode<TurnOrder>(asked.bytes)))
                        : encode(shards->results())};
} catch (const MalformedMessage& error) {
  return {malformed, error.what()};
} catch (const InputError& error) {
  return {refused, error.what()};
} catch (const std::bad_alloc&) {
  return {failed, "out of memory; use more nodes, or a smaller cluster"};
} catch (const std::exception& error) {
  return {failed, error.what()};
}

}  // namespace

ShardProcess::ShardProcess() {
  std::array<int, 2> ends = {-1, -1};
  try {
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
      throw std::system_error(errno, std::generic_category());
    child_.emplace(std::vector<std::string>{"/proc/self/exe", "node"},
                   std::vector{std::string(role_variable) + "=1"}, ends[1], ends[1]);
  } catch (const std::system_error& error) {
    for (const int end : ends) close(end);
    throw NodeLost("it cannot start a process for the shards: " + error.code().message());
  }
  socket_ = ends[0];
  close(ends[1]);
}

ShardProcess::~ShardProcess() {
  close(socket_);
}

std::string ShardProcess::answer(Question question, const std::string& bytes, const std::atomic<bool>& stop) {
  const Pipe pipe(socket_, stop);
  pipe.write({static_cast<uint64_t>(question), bytes});
  Frame reply = pipe.read();
  if (reply.kind == malformed) throw MalformedMessage(reply.bytes);
  if (reply.kind == refused) throw WorkRefused(reply.bytes);
  if (reply.kind != answered) throw RunError(reply.bytes);
  return std::move(reply.bytes);
}

void serve_shards_if_asked() {
  if (std::getenv(role_variable) == nullptr) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  prctl(PR_SET_NAME, "trainyard");
  const std::atomic<bool> never = false;
  const Pipe pipe(STDIN_FILENO, never);
  ActorRuntime runtime;
  std::optional<HostedShards> shards;
  try {
    while (true) pipe.write(reply_to(pipe.read(), runtime, shards));
  } catch (const NodeLost&) {
    std::_Exit(0);
  }
}

}  // namespace trainyard::nodes
