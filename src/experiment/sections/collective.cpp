#include "experiment/limits.hpp"
#include "experiment/sections/sections.hpp"

namespace trainyard {

Type<CollectiveSettings> collective_type() {
  using S = CollectiveSettings;
  return Section<S>()
      .key("algorithm", &S::algorithm, name_from("algorithms"), "How an all-reduce is carried out.")
      .key("library", &S::library, choice<Library>({"plain", "nccl"}),
           "With `nccl`, rings pass through every GPU, and protocols and their latencies follow the size.")
      .key("all_to_all", &S::all_to_all, choice<AllToAll>({"relay", "direct"}),
           "Tokens change rail over NVLink (`relay`), or in the network (`direct`).")
      .key("efficiency", &S::efficiency, real(0.01, 1),
           "Of every algorithm but `switchml`: at 0.5 it sends twice the packets.")
      .key("scheduler", &S::scheduler, name_from("schedulers"), "Decides when gradients are sent.")
      .key("chunk_elements", &S::chunk_elements, whole64(1, limits::elements),
           "The size of a chunk, for schedulers that cut layers up.")
      .key("credit", &S::credit, whole32(1, 65'536), "The chunks that a job may have in flight.")
      .key("weighting", &S::weighting, name_from("weightings"), "How `sincronia` weighs jobs.")
      .key("exclusive", &S::exclusive, flag(),
           "For `deficit_round_robin`: jobs conflict if they share a switch, not only a link.")
      .key("control_latency", &S::control_latency, time_span(Time(), limits::latency),
           "The time that a message to or from the scheduler takes.")
      .key("compress_probability", &S::compress_probability, real(0, 1),
           "The chance that a collective or chunk is compressed.")
      .key("compress_low_priority", &S::compress_low_priority, flag(),
           "Compress the chunks that start at any priority but the highest.")
      .key("compress_ratio", &S::compress_ratio, real(1, 1e6), "Compression divides the elements by this.")
      .key("compress_elements_per_ns", &S::compress_elements_per_ns, real(0.001, 1e9),
           "The speed of compression.")
      .type();
}

}  // namespace trainyard
