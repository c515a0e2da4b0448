// What libFuzzer calls; tools/fuzz sets the variables. libFuzzer's own limits count wall time, which means
// little on a busy machine, so these count processor time.

#include <sys/time.h>

#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <ctime>

#include "fuzz/targets.hpp"

namespace {

using namespace trainyard::fuzz;

constexpr time_t seconds_for_one_input = 30;

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  require(value != nullptr, std::string(name) + " is set");
  return value;
}

Target chosen_target() {
  for (const Target& target : all_targets())
    if (target.name == variable("FUZZ_TARGET")) return target;
  throw std::invalid_argument("there is no target " + variable("FUZZ_TARGET"));
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
  size_t number = 0;
  for (const std::string& seed : chosen_target().seeds())
    write_file(variable("FUZZ_CORPUS") + "/seed" + std::to_string(number++), seed);
  std::signal(SIGPROF, [](int) { std::abort(); });
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  static const Target target = chosen_target();
  static const clock_t end = std::stol(variable("FUZZ_SECONDS")) * CLOCKS_PER_SEC;
  const itimerval patience{.it_value = {.tv_sec = seconds_for_one_input}};
  setitimer(ITIMER_PROF, &patience, nullptr);
  target.accepts({reinterpret_cast<const char*>(bytes), size});
  if (std::clock() > end) std::raise(SIGUSR1);  // Asks libFuzzer to finish.
  return 0;
}
