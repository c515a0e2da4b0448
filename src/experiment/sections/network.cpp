#include <fmt/core.h>

#include "experiment/limits.hpp"
#include "experiment/sections/default_word.hpp"
#include "experiment/sections/sections.hpp"

namespace trainyard {
namespace {

void check_network(const Field& field, NetworkSettings& network) {
  if (network.loss_probability >= 1)
    field["loss_probability"].refuse("at 1 no packet would ever arrive; give a probability below 1");
  if (!network.retransmission_timeout && (network.loss_probability > 0 || network.buffer))
    field[network.buffer ? "buffer" : "loss_probability"].refuse(
        "a dropped packet would never be sent again; add network.retransmission_timeout, such as 1ms");
  if (network.buffer && network.buffer->count < network.mtu)
    field["buffer"].refuse(fmt::format("this holds no packet; give at least the mtu, {} bytes", network.mtu));
  if (network.packet_elements() * bytes_per_element > network.mtu)
    field["elements_per_packet"].refuse(
        fmt::format("these do not fit an mtu of {} bytes; give at most {}, or raise network.mtu", network.mtu,
                    network.mtu / bytes_per_element));
}

}  // namespace

Type<NetworkSettings> network_type() {
  using S = NetworkSettings;
  return Section<S>()
      .key("model", &S::model, choice<NetworkModel>({"packet", "flow", "ideal"}),
           "Every packet; collectives as fluids that share links; or collectives that take no time.")
      .key("mtu", &S::mtu, whole32(S::header_bytes + bytes_per_element, 65'536),
           "The bytes of every packet on the wire.")
      .key("slots", &S::slots, whole32(1, S::max_slots), "The packets that a sender may have unanswered.")
      .key("routing", &S::routing, choice<Routing>({"ecmp", "spray"}),
           "Among equal paths: one for each flow by a seeded hash, or all of them packet by packet.")
      .key("elements_per_packet", &S::elements_per_packet, whole32(1, 16'384),
           "The 4-byte elements in a packet.")
      .otherwise("(mtu - 82) / 4")
      .key("loss_probability", &S::loss_probability, real(0, 1),
           "The chance, below 1, that a link loses a packet. Needs `retransmission_timeout`.")
      .key("buffer", &S::buffer, or_default(byte_size(), "unlimited"),
           "What each port can queue. Needs `retransmission_timeout`.")
      .otherwise("unlimited")
      .key("retransmission_timeout", &S::retransmission_timeout, time_span(Time::ns(1), limits::latency),
           "A packet whose answer is this late is sent again.")
      .key("switch_slots", &S::switch_slots, or_default(whole32(0), "unlimited"),
           "The aggregation slots in each switch. A job that cannot get `slots` of them uses `ring`.")
      .otherwise("unlimited")
      .key("priority_levels", &S::priority_levels, or_default(whole32(1, 65'535), "unlimited"),
           "All lower priorities share the last level.")
      .otherwise("unlimited")
      .check(check_network)
      .type();
}

}  // namespace trainyard
