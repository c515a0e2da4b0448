#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <thread>
#include <vector>

namespace trainyard {

/// Returns once `counter` has reached `value`, with the seconds that took. It spins briefly and then gives
/// way, because users run more threads than cores.
double wait_for(const std::atomic<uint64_t>& counter, uint64_t value);

/// Threads that run one function together, again and again. The caller is member 0, and the others are
/// started when first needed.
class ThreadTeam {
 public:
  ThreadTeam() = default;
  ~ThreadTeam();
  ThreadTeam(const ThreadTeam&) = delete;
  ThreadTeam& operator=(const ThreadTeam&) = delete;

  /// Calls `work`, which must not throw, on the first `size` members, and returns when all have returned.
  void run(uint32_t size, const std::function<void(uint32_t member)>& work);

 private:
  struct alignas(64) Helper {
    std::atomic<uint32_t> calls = 0;
    std::thread thread;

    void call();
  };

  void serve(const Helper& helper, uint32_t member);

  std::vector<std::unique_ptr<Helper>> helpers_;
  const std::function<void(uint32_t)>* work_ = nullptr;  ///< Null tells the threads to end.
  uint64_t returns_due_ = 0;
  std::atomic<uint64_t> returns_ = 0;
};

}  // namespace trainyard
