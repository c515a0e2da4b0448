#include "core/time.hpp"

#include <fmt/compile.h>

#include <ostream>

namespace trainyard {

std::string format_seconds(Time time) {
  const bool negative = time < Time();
  const Time::Ticks rounded = (negative ? -time.ticks() : time.ticks()) + 500;
  const auto seconds = static_cast<int64_t>(rounded / Time::s(1).ticks());
  const int64_t nanoseconds = static_cast<int64_t>(rounded - Time::s(seconds).ticks()) / 1000;
  return fmt::format(FMT_COMPILE("{}{}.{:09}"), negative && rounded >= 1000 ? "-" : "", seconds, nanoseconds);
}

std::ostream& operator<<(std::ostream& out, Time time) {
  return out << fmt::format("{} ps", time.ticks());
}

}  // namespace trainyard
