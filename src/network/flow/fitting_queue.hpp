#pragma once

#include <vector>

namespace trainyard::flow {

/// How a user of a port answers a queue q there, as a delay: work that keeps the port `busy` takes it the
/// greater of `elsewhere` and `base + slope * q`.
struct Response {
  double busy = 0;
  double elsewhere = 0;
  double base = 0;
  double slope = 0;
};

/// The shortest queue at which the users need no more than the share `free` of the port's time, to within
/// the share `tolerance`. It spoils `responses`.
double fitting_queue(std::vector<Response>& responses, double free, double tolerance);

}  // namespace trainyard::flow
