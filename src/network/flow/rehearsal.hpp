#pragma once

#include "network/flow/stream.hpp"
#include "network/flow/trains.hpp"
#include "network/flow/transfers.hpp"

namespace trainyard::flow {

/// Finds out, once for each communicator and size, how long a collective takes on an empty network.
class Rehearsal {
 public:
  Rehearsal(const LinkTable& links, uint32_t slots)
      : trains_(links, slots, false), transfers_(links, slots) {}

  /// Of the stream's present collective, if all members start together. Call it before the collective
  /// becomes a fluid, whose demands it corrects.
  Time time_alone(Stream& stream);

 private:
  Trains trains_;  ///< Without priorities, which mean nothing to a collective that is alone.
  Transfers transfers_;
  Time clock_;
};

}  // namespace trainyard::flow
