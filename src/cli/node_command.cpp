#include "cli/node_command.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "actors/nodes/listener.hpp"
#include "actors/nodes/node.hpp"
#include "cli/log.hpp"
#include "cli/signals.hpp"
#include "experiment/yaml.hpp"
#include "session/prepare.hpp"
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

/// Neither touches a path that the experiment names, or starts a command.
nodes::NodeServices services_of(ActorRuntime& runtime, const Extensions& extensions) {
  return {
      .prepare =
          [&](const nodes::UploadedRun& run, const std::atomic<bool>& stop) {
            InputFiles files(*run.inputs);
            const Value document = parse_yaml(run.experiment, {run.name, "/"});
            return std::make_shared<const Scenario>(
                prepare(interpret(document), extensions, files, runtime, &stop).scenario);
          },
      .run =
          [&](const nodes::UploadedRun& run, uint32_t threads, const std::filesystem::path& folder,
              const std::atomic<bool>& stop) {
            run_point(runtime, extensions, {0, run.name, run.experiment, run.inputs, threads}, folder, &stop);
          }};
}

}  // namespace

ActorRuntime runtime_for(const RunFlags& flags) {
  const uint32_t threads = std::min(flags.threads, usable_cores());
  return flags.node_addresses.empty() ? ActorRuntime(threads)
                                      : nodes::networked_runtime(threads, tls_of(flags.tls));
}

std::unique_ptr<nodes::Fleet> connect_nodes(const RunFlags& flags, ActorRuntime& runtime) {
  if (flags.node_addresses.empty()) return nullptr;
  return std::make_unique<nodes::Fleet>(runtime, addresses_of(flags), executable_fingerprint(),
                                        stop_requested());
}

void node_command(const NodeFlags& flags, const Extensions& extensions) {
  const std::optional<nodes::TlsFiles> tls = tls_of(flags.tls);
  nodes::Address address =
      nodes::listening_address(nodes::parse_address(flags.listen, "--listen"), tls || flags.insecure);
  const uint32_t threads = flags.threads;
  ActorRuntime runtime = nodes::networked_runtime(std::min(threads, usable_cores()), tls);
  const auto node = std::make_shared<nodes::Node>(runtime, executable_fingerprint(), threads,
                                                  services_of(runtime, extensions));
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
