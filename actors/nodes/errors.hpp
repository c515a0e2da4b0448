#pragma once

#include <exception>

#include "actors/nodes/address.hpp"
#include "actors/nodes/messages.hpp"
#include "core/errors.hpp"

namespace trainyard::nodes {

/// A peer has sent what no sound one would.
class MalformedMessage : public RunError {
 public:
  using RunError::RunError;
};

/// Throws MalformedMessage unless `condition` holds.
void expect(bool condition, const char* what);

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

/// What a node tells its client of `error`.
Failure failure_of(const std::exception_ptr& error);

/// Throws what the client makes of it: WorkRefused, WorkFailed or NodeLost.
[[noreturn]] void throw_failure(const Failure& failure, const Address& node);

}  // namespace trainyard::nodes
