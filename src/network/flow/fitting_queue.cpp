#include "network/flow/fitting_queue.hpp"

#include <algorithm>

namespace trainyard::flow {

double fitting_queue(std::vector<Response>& responses, double free, double tolerance) {
  double unqueued = 0;
  for (const Response& response : responses) unqueued += response.busy / response.elsewhere;
  if (unqueued <= free) return 0;
  // Assume that this port holds all flows back, and set aside those that prove to be slower elsewhere.
  for (;;) {
    // This would be right if all had the same delay elsewhere, and is otherwise too short.
    double pull = 0;
    double delays = 0;
    for (const Response& response : responses) {
      pull += response.busy / response.slope;
      delays += response.busy * response.base / (response.slope * response.slope);
    }
    double queue = std::max(pull / free - delays / pull, 0.0);
    for (int step = 0; step < 20; ++step) {  // Newton's method on 1 / load, which is nearly straight
      double load = 0;
      double decline = 0;
      for (const Response& response : responses) {
        const double inverse = 1 / (response.base + response.slope * queue);
        load += response.busy * inverse;
        decline += response.busy * response.slope * inverse * inverse;
      }
      if (load < free * (1 + tolerance)) break;
      queue += (load / free - 1) * load / decline;
    }
    const auto set_aside = std::erase_if(responses, [&](const Response& response) {
      if (response.elsewhere <= response.base + response.slope * queue) return false;
      free -= response.busy / response.elsewhere;
      return true;
    });
    if (set_aside == 0 || responses.empty()) return queue;
  }
}

}  // namespace trainyard::flow
