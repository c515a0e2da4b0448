#include "shards/thread_team.hpp"

#include <chrono>

namespace trainyard {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

/// Spins for a few tens of microseconds at most, and says whether `done` came true.
template <class Predicate>
bool spin_until(Predicate done) {
  for (int spins = 0; spins < 1000; ++spins) {
    if (done()) return true;
#if defined(__x86_64__)
    __builtin_ia32_pause();
#endif
  }
  return false;
}

}  // namespace

double wait_for(const std::atomic<uint64_t>& counter, uint64_t value) {
  const auto reached = [&] { return counter.load(std::memory_order_acquire) >= value; };
  if (reached()) return 0;
  const Clock::time_point began = Clock::now();
  if (!spin_until(reached))
    while (!reached())
      Clock::now() - began < 2ms ? std::this_thread::yield() : std::this_thread::sleep_for(100us);
  return std::chrono::duration<double>(Clock::now() - began).count();
}

void ThreadTeam::Helper::call() {
  ++calls;
  calls.notify_one();
}

ThreadTeam::~ThreadTeam() {
  work_ = nullptr;
  for (const auto& helper : helpers_) helper->call();
  for (const auto& helper : helpers_) helper->thread.join();
}

void ThreadTeam::run(uint32_t size, const std::function<void(uint32_t)>& work) {
  helpers_.reserve(size - 1);
  while (helpers_.size() + 1 < size) {
    auto helper = std::make_unique<Helper>();
    helper->thread = std::thread(&ThreadTeam::serve, this, std::cref(*helper), helpers_.size() + 1);
    helpers_.push_back(std::move(helper));
  }
  work_ = &work;
  for (uint32_t member = 1; member < size; ++member) helpers_[member - 1]->call();
  work(0);
  wait_for(returns_, returns_due_ += size - 1);
}

void ThreadTeam::serve(const Helper& helper, uint32_t member) {
  for (uint32_t served = 0;; ++served) {
    if (!spin_until([&] { return helper.calls.load() != served; })) helper.calls.wait(served);
    if (work_ == nullptr) return;
    (*work_)(member);
    ++returns_;
  }
}

}  // namespace trainyard
