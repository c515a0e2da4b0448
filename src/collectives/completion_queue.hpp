#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "collectives/communicator.hpp"

namespace trainyard {

/// Gathers a process's completions until it has those that the process waits for, so that one message can
/// bring them all.
class CompletionQueue {
 public:
  /// Each of these two says whether the wait is over. `take` must then follow.
  bool add(const Completion& completion) {
    gathered_.push_back(completion);
    return awaited_.count > 0 && counts(completion) && --awaited_.count == 0;
  }

  bool await(const Awaited& awaited) {
    awaited_ = awaited;
    const auto there = static_cast<uint64_t>(std::count_if(
        gathered_.begin(), gathered_.end(), [this](const Completion& one) { return counts(one); }));
    awaited_.count -= std::min(there, awaited_.count);
    return awaited_.count == 0;
  }

  /// All that it has gathered, in order of time. They stay valid until the next call.
  std::span<const Completion> take() {
    taken_.swap(gathered_);
    gathered_.clear();
    return taken_;
  }

 private:
  bool counts(const Completion& completion) const { return !awaited_.tag || *awaited_.tag == completion.tag; }

  Awaited awaited_;
  std::vector<Completion> gathered_;
  std::vector<Completion> taken_;
};

}  // namespace trainyard
