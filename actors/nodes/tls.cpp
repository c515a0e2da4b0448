#include "actors/nodes/tls.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

#include <memory>

#include "core/errors.hpp"

// CAF 0.17.6 never empties OpenSSL's queue of errors, which all connections of a thread share, so one refused
// or lost peer would break every other connection. Its calls come here instead.
extern "C" int SSL_get_error(const SSL* s, int ret_code) {
  static const auto original = reinterpret_cast<decltype(&SSL_get_error)>(dlsym(RTLD_NEXT, "SSL_get_error"));
  const int error = original(s, ret_code);
  ERR_clear_error();
  return error;
}

namespace trainyard::nodes {

void prepare_tls(const TlsFiles& files) {
  // The network's thread is still running when the program exits.
  OPENSSL_init_ssl(OPENSSL_INIT_NO_ATEXIT, nullptr);
  const std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)> context(SSL_CTX_new(TLS_method()), SSL_CTX_free);
  SSL_CTX_set_default_passwd_cb(context.get(), [](char*, int, int, void*) { return 0; });
  const auto require = [](bool loaded, const char* flag, const std::string& path, const char* what) {
    if (!loaded)
      throw InputError({flag}, fmt::format("cannot read '{}' as {}; check the path, or make the files with "
                                           "tools/make-certificates or trainyard-make-certificates",
                                           path, what));
  };
  require(SSL_CTX_use_certificate_chain_file(context.get(), files.certificate.c_str()) == 1, "--tls-cert",
          files.certificate, "a PEM certificate");
  require(SSL_CTX_use_PrivateKey_file(context.get(), files.key.c_str(), SSL_FILETYPE_PEM) == 1 &&
              SSL_CTX_check_private_key(context.get()) == 1,
          "--tls-key", files.key, "that certificate's PEM key, without a passphrase");
  require(SSL_CTX_load_verify_locations(context.get(), files.authority.c_str(), nullptr) == 1, "--tls-ca",
          files.authority, "the PEM certificate of an authority");
}

}  // namespace trainyard::nodes
