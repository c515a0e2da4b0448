#pragma once

#include <optional>
#include <vector>

#include "core/ids.hpp"
#include "core/time.hpp"

namespace trainyard {

/// What a communicator's requests do. A request's `elements` count the whole buffer of one member: the input
/// of a reduce-scatter or an all-to-all, the output of an all-gather. `send` goes from member 0 to member 1.
enum class Operation : uint8_t { all_reduce, reduce_scatter, all_gather, all_to_all, send };

/// One process's place in a communicator.
struct Member {
  RankId rank = 0;
  WorkerId worker = 0;
  uint32_t first_nic = 0;
  uint32_t nics = 1;  ///< Traffic is striped over as many cards as every member has.
};

/// Two or more processes on different workers that make the same requests in the same order. Except for
/// `send`, members are in order of worker. A `send` may also stay inside one worker, and then takes no time.
struct CommunicatorSpec {
  Operation operation = Operation::all_reduce;
  std::vector<Member> members;
  /// For gradients, the number of layers that requests name. Only gradients are scheduled and compressed;
  /// other traffic has 0 here, and is sent as soon as it is ready, at the highest priority.
  uint32_t gradient_layers = 0;
};

/// One member's part in a collective. A member's requests to one communicator are ready in the order it makes
/// them.
struct Request {
  Time ready;
  uint64_t elements = 0;
  uint32_t communicator = 0;  ///< An index into the job's communicators.
  MemberId member = 0;
  uint32_t layer = 0;  ///< Schedulers favour low layers.
  uint32_t tag = 0;    ///< The program's own label, returned with the completion.
};

/// The end of a request on its member. The sender of a `send` ends at once.
struct Completion {
  Time first_start;  ///< When its first chunk started.
  Time end;
  Time sending;  ///< The sum over its chunks of start to end.
  uint32_t tag = 0;
};

/// The completions without which a process cannot go on.
struct Awaited {
  uint64_t count = 0;
  std::optional<uint32_t> tag;  ///< If only those with this tag count.
};

}  // namespace trainyard
