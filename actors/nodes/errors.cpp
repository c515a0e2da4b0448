#include "actors/nodes/errors.hpp"

namespace trainyard::nodes {

void expect(bool condition, const char* what) {
  if (!condition) throw MalformedMessage(std::string("a message was malformed: ") + what);
}

Failure failure_of(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const Interrupted&) {
    return {Failure::Kind::node, "it was told to stop"};
  } catch (const NodeLost& lost) {
    return {Failure::Kind::node, lost.what()};
  } catch (const MalformedMessage& malformed) {
    return {Failure::Kind::node, malformed.what()};
  } catch (const InputError& refusal) {
    return {Failure::Kind::input, refusal.what()};
  } catch (const std::bad_alloc&) {
    return {Failure::Kind::run, "out of memory; give the node fewer --threads, or use more nodes"};
  } catch (const std::exception& other) {
    return {Failure::Kind::run, other.what()};
  }
}

void throw_failure(const Failure& failure, const Address& node) {
  if (failure.kind == Failure::Kind::input) throw WorkRefused(failure.message);
  if (failure.kind == Failure::Kind::run) throw WorkFailed(node, failure.message);
  throw NodeLost(node, failure.message);
}

}  // namespace trainyard::nodes
