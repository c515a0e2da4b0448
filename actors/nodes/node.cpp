#include "actors/nodes/node.hpp"

#include <thread>

#include "actors/nodes/session.hpp"

namespace trainyard::nodes {

Node::Node(ActorRuntime& runtime, std::string build, uint32_t threads, NodeServices services)
    : runtime_(runtime),
      build_(std::move(build)),
      threads_(threads),
      services_(std::move(services)),
      cores_(threads) {}

void Node::shut_down() {
  closing_ = true;
  {
    const std::lock_guard lock(mutex_);
    for (Session* session : sessions_) session->abandon();
  }
  for (int waits = 0; waits < 100 && answering_ > 0; ++waits)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
}

std::shared_ptr<const Files> Node::share(Files files) {
  const std::lock_guard lock(mutex_);
  std::erase_if(inputs_, [](const auto& kept) { return kept.expired(); });
  for (const auto& kept : inputs_)
    if (auto known = kept.lock(); known && *known == files) return known;
  auto fresh = std::make_shared<const Files>(std::move(files));
  inputs_.push_back(fresh);
  return fresh;
}

}  // namespace trainyard::nodes
