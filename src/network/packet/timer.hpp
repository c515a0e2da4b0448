#pragma once

#include "network/packet/parameters.hpp"
#include "network/packet/step.hpp"

namespace trainyard::packet {

/// Starts the timer of a packet that a card has sent `tries` times, last at `now`. It rings at `timer`, a
/// step of that card, with `tries` as the packet's priority.
void start_timer(const Parameters& parameters, const Step& timer, Tick now, Packet packet, uint32_t tries);

}  // namespace trainyard::packet
