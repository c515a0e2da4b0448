#include "actors/nodes/address.hpp"

#include <fmt/core.h>
#include <netdb.h>

#include <array>
#include <charconv>
#include <memory>

#include "core/errors.hpp"

namespace trainyard::nodes {
namespace {

/// The first IPv4 address of `host`, or else its first of any kind.
std::string resolve(const std::string& host) {
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(host.c_str(), nullptr, nullptr, &found); error != 0)
    throw InputError({"--listen"},
                     fmt::format("cannot find the host '{}': {}; give an address of this machine", host,
                                 gai_strerror(error)));
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, freeaddrinfo);
  const addrinfo* chosen = found;
  while (chosen != nullptr && chosen->ai_family != AF_INET) chosen = chosen->ai_next;
  if (chosen == nullptr) chosen = found;
  std::array<char, NI_MAXHOST> numeric{};
  getnameinfo(chosen->ai_addr, chosen->ai_addrlen, numeric.data(), numeric.size(), nullptr, 0,
              NI_NUMERICHOST);
  return numeric.data();
}

}  // namespace

std::string Address::describe() const {
  return (host.find(':') == std::string::npos ? host : "[" + host + "]") + ":" + std::to_string(port);
}

Address parse_address(const std::string& text, const std::string& flag) {
  const size_t colon = text.rfind(':');
  Address address{colon == std::string::npos ? "" : text.substr(0, colon)};
  const char* end = text.data() + text.size();
  const auto read = std::from_chars(text.data() + (colon + 1), end, address.port);
  const bool bracketed = address.host.starts_with('[') && address.host.ends_with(']');
  if (read.ec != std::errc() || read.ptr != end ||
      (!bracketed && address.host.find_first_of(":/ ") != std::string::npos))
    throw InputError({flag}, fmt::format("'{}' is not HOST:PORT with a port up to 65535; write it as "
                                         "127.0.0.1:7400, server:7400 or [::1]:7400",
                                         text));
  if (bracketed) address.host = address.host.substr(1, address.host.size() - 2);
  if (address.host.empty()) address.host = "127.0.0.1";
  return address;
}

Address listening_address(const Address& wanted, bool allowed_outside) {
  Address numeric{resolve(wanted.host), wanted.port};
  if (!allowed_outside && !numeric.host.starts_with("127.") && numeric.host != "::1")
    throw InputError(
        {"--listen"},
        fmt::format("{} is not a loopback address, so other machines could use this node. Give --tls-cert, "
                    "--tls-key and --tls-ca (tools/make-certificates or trainyard-make-certificates makes "
                    "them), or --insecure to serve anyone",
                    wanted.host));
  return numeric;
}

}  // namespace trainyard::nodes
