#pragma once

#include <filesystem>
#include <functional>
#include <set>

#include "actors/nodes/core_pool.hpp"
#include "actors/nodes/messages.hpp"

namespace trainyard::nodes {

class Session;

/// An experiment as a client has sent it.
struct UploadedRun {
  std::string name;
  std::string experiment;
  std::shared_ptr<const Files> inputs;
};

/// What a node needs of the rest of the program. Each throws if it fails, or once `stop` is true.
struct NodeServices {
  std::function<std::shared_ptr<const Scenario>(const UploadedRun&, const std::atomic<bool>& stop)> prepare;

  /// Does the whole run, into an empty folder.
  std::function<void(const UploadedRun&, uint32_t threads, const std::filesystem::path& folder,
                     const std::atomic<bool>& stop)>
      run;
};

/// What the sessions of one `trainyard node` share.
class Node {
 public:
  /// `runtime` runs the islands, and must outlive them.
  Node(ActorRuntime& runtime, std::string build, uint32_t threads, NodeServices services);

  const std::string& build() const { return build_; }
  uint32_t threads() const { return threads_; }
  CorePool& cores() { return cores_; }

  /// Drops all work, refuses more, and returns once its scratch folders are gone or a second has passed.
  void shut_down();

 private:
  friend class Session;

  /// `files`, or an equal set that is here already: a sweep sends the same for each core.
  std::shared_ptr<const Files> share(Files files);

  ActorRuntime& runtime_;
  std::string build_;
  uint32_t threads_;
  NodeServices services_;
  CorePool cores_;
  std::mutex mutex_;
  std::set<Session*> sessions_;
  std::vector<std::weak_ptr<const Files>> inputs_;
  std::atomic<bool> closing_ = false;
  std::atomic<uint32_t> answering_ = 0;
};

}  // namespace trainyard::nodes
