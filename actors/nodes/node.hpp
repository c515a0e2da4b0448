#pragma once

#include <filesystem>
#include <functional>
#include <set>

#include "actors/nodes/core_pool.hpp"
#include "actors/nodes/errand.hpp"
#include "actors/nodes/transport.hpp"

namespace trainyard::nodes {

/// What `trainyard node` serves: shards of single runs, and whole runs of sweeps.
class Node final : public Service, public std::enable_shared_from_this<Node> {
 public:
  /// Runs an errand on its input files into an empty folder, and throws if it fails or `stop` becomes true.
  using Runner = std::function<void(const Errand&, const std::shared_ptr<const Files>& inputs,
                                    const std::filesystem::path& folder, const std::atomic<bool>& stop)>;

  Node(std::string build, uint32_t threads, Runner runner);

  Welcome welcome() override { return {build_, threads_, cores_.free()}; }
  std::shared_ptr<Conversation> converse() override;

  /// Drops all work, refuses more, and returns once its scratch folders are gone or a second has passed.
  void shut_down();

 private:
  class Visitor;

  /// `files`, or an equal set that is here already: a sweep sends the same for each core.
  std::shared_ptr<const Files> share(Files files);

  std::string build_;
  uint32_t threads_;
  Runner runner_;
  CorePool cores_;
  std::mutex mutex_;
  std::set<Conversation*> visitors_;
  std::vector<std::weak_ptr<const Files>> inputs_;
  std::atomic<bool> closing_ = false;
  std::atomic<uint32_t> answering_ = 0;
};

}  // namespace trainyard::nodes
