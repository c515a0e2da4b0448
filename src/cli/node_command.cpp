#include "cli/node_command.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "actors/nodes/node.hpp"
#include "actors/nodes/shard_process.hpp"
#include "cli/log.hpp"
#include "cli/signals.hpp"
#include "sweep/fingerprint.hpp"
#include "sweep/point_runner.hpp"

namespace trainyard {
namespace {

std::optional<nodes::TlsFiles> tls_of(const nodes::TlsFiles& flags) {
  if (flags.certificate.empty() && flags.key.empty() && flags.authority.empty()) return std::nullopt;
  return flags;
}

std::vector<nodes::Address> addresses_of(const RunFlags& flags) {
  std::vector<nodes::Address> addresses;
  for (const std::string& text : flags.node_addresses) {
    const nodes::Address address = nodes::parse_address(text, "--nodes");
    if (address.port == 0) throw InputError({"--nodes"}, "no node has port 0; give the port that it printed");
    if (std::find(addresses.begin(), addresses.end(), address) != addresses.end())
      throw InputError({"--nodes"}, fmt::format("{} is named twice; name it once, and give it more --threads",
                                                address.describe()));
    addresses.push_back(address);
  }
  return addresses;
}

}  // namespace

ActorRuntime runtime_for(const RunFlags& flags) {
  return flags.node_addresses.empty() ? ActorRuntime() : nodes::networked_runtime(tls_of(flags.tls));
}

std::unique_ptr<nodes::Fleet> connect_nodes(const RunFlags& flags, ActorRuntime& runtime) {
  if (flags.node_addresses.empty()) return nullptr;
  return std::make_unique<nodes::Fleet>(runtime, addresses_of(flags), executable_fingerprint(),
                                        stop_requested());
}

void node_command(const NodeFlags& flags, const Extensions& extensions) {
  nodes::serve_shards_if_asked();
  const std::optional<nodes::TlsFiles> tls = tls_of(flags.tls);
  nodes::Address address =
      nodes::listening_address(nodes::parse_address(flags.listen, "--listen"), tls || flags.insecure);
  ActorRuntime runtime = nodes::networked_runtime(tls);
  const auto run = [&runtime, &extensions](
                       const nodes::Errand& errand, const std::shared_ptr<const nodes::Files>& inputs,
                       const std::filesystem::path& folder, const std::atomic<bool>& stop) {
    run_point(runtime, extensions, {0, errand.name, errand.experiment, inputs, errand.threads}, folder,
              &stop);
  };
  const uint32_t threads = flags.threads;
  const auto node = std::make_shared<nodes::Node>(executable_fingerprint(), threads, run);
  stop_on_termination();
  address.port = nodes::publish(runtime, address, node);
  if (flags.insecure) log_warning("anyone who can reach this port can use this node and read its traffic");
  fmt::print("Listening on {} with {} thread{}{}\n", address.describe(), threads, threads == 1 ? "" : "s",
             tls ? " and mutual TLS" : "");
  std::fflush(stdout);

  while (!stop_requested()) std::this_thread::sleep_for(std::chrono::milliseconds(100));
  node->shut_down();
  // Work that has not yet heeded the stop must not see the program's objects destroyed.
  std::_Exit(interrupted_status);
}

}  // namespace trainyard
