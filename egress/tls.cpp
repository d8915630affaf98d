#include "egress/tls.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>

#include "core/crypto.h"
#include "core/files.h"
#include "egress/grant.h"

namespace glovebox::egress {
namespace {

constexpr long kDayS = 86'400;

template <typename T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

void require(bool succeeded, std::string_view operation) {
  if (!succeeded) throw Failure(fmt::format("OpenSSL cannot {}", operation));
}

template <typename T>
Owned<T> own(T* made, void (*release)(T*)) {
  require(made != nullptr, "make an object");
  return {made, release};
}

std::string host_certificates() {
  for (const char* file :
       std::initializer_list<const char*>{std::getenv("SSL_CERT_FILE"), "/etc/ssl/certs/ca-certificates.crt",
                                          "/etc/pki/tls/certs/ca-bundle.crt", X509_get_default_cert_file()}) {
    if (file == nullptr) continue;
    if (const auto pem = read_file(file)) return certificates_in(*pem);
  }
  return {};
}

struct Certified {
  Owned<EVP_PKEY> key = own(EVP_EC_gen("P-256"), EVP_PKEY_free);
  Owned<X509> certificate = own(X509_new(), X509_free);
};

// With no issuer, it signs itself.
Certified certify(const char* name, const Certified* issuer, const std::map<int, std::string>& extensions) {
  Certified made;
  X509* certificate = made.certificate.get();
  if (issuer == nullptr) issuer = &made;
  std::uint64_t serial = 0;
  std::memcpy(&serial, random_bytes(sizeof serial).data(), sizeof serial);
  require(X509_set_version(certificate, X509_VERSION_3) == 1 &&
              ASN1_INTEGER_set_uint64(X509_get_serialNumber(certificate), serial | 1) == 1 &&
              X509_gmtime_adj(X509_getm_notBefore(certificate), -kDayS) != nullptr &&
              X509_gmtime_adj(X509_getm_notAfter(certificate), 3650 * kDayS) != nullptr &&
              X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), "CN", MBSTRING_ASC,
                                         reinterpret_cast<const unsigned char*>(name), -1, -1, 0) == 1 &&
              X509_set_issuer_name(certificate, X509_get_subject_name(issuer->certificate.get())) == 1 &&
              X509_set_pubkey(certificate, made.key.get()) == 1,
          "fill in a certificate");
  X509V3_CTX context{};
  X509V3_set_ctx(&context, issuer->certificate.get(), certificate, nullptr, nullptr, 0);
  for (const auto& [id, value] : extensions) {
    const auto extension = own(X509V3_EXT_conf_nid(nullptr, &context, id, value.c_str()), X509_EXTENSION_free);
    require(X509_add_ext(certificate, extension.get(), -1) == 1, "extend a certificate");
  }
  require(X509_sign(certificate, issuer->key.get(), EVP_sha256()) > 0, "sign a certificate");
  return made;
}

std::string pem_of(X509* certificate) {
  const auto text = own(BIO_new(BIO_s_mem()), BIO_free_all);
  require(PEM_write_bio_X509(text.get(), certificate) == 1, "write a certificate");
  char* bytes = nullptr;
  const long size = BIO_get_mem_data(text.get(), &bytes);
  return {bytes, static_cast<std::size_t>(size)};
}

Owned<SSL_CTX> new_context(const SSL_METHOD* method) {
  auto context = own(SSL_CTX_new(method), SSL_CTX_free);
  require(SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION) == 1, "set a least version");
  // Many servers just close. HTTP's own framing shows whether a message is whole.
  SSL_CTX_set_options(context.get(), SSL_OP_IGNORE_UNEXPECTED_EOF);
  return context;
}

Owned<SSL_CTX> trusting(const std::string& pem) {
  auto context = new_context(TLS_client_method());
  SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
  const auto text = own(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free_all);
  while (X509* next = PEM_read_bio_X509(text.get(), nullptr, nullptr, nullptr)) {
    X509_STORE_add_cert(SSL_CTX_get_cert_store(context.get()), own(next, X509_free).get());
  }
  ERR_clear_error();
  return context;
}

Owned<SSL_CTX> presenting(const std::string& host, const Certified& authority) {
  const Certified leaf = certify("Glovebox egress", &authority,
                                 {{NID_basic_constraints, "critical,CA:FALSE"},
                                  {NID_key_usage, "critical,digitalSignature"},
                                  {NID_ext_key_usage, "serverAuth"},
                                  {NID_authority_key_identifier, "keyid"},
                                  {NID_subject_alt_name, (Address::parse(host) ? "IP:" : "DNS:") + host}});
  auto context = new_context(TLS_server_method());
  require(SSL_CTX_use_certificate(context.get(), leaf.certificate.get()) == 1 &&
              SSL_CTX_use_PrivateKey(context.get(), leaf.key.get()) == 1,
          "use a certificate");
  SSL_CTX_set_session_cache_mode(context.get(), SSL_SESS_CACHE_OFF);
  return context;
}

}  // namespace

// Both maps are keyed by the operator's text, and never by a job's.
struct Tls::State {
  const std::string& trusted_by_host() {
    if (!of_host) of_host = host_certificates();
    return *of_host;
  }

  const Certified& own_authority() {
    if (!authority) {
      authority = certify("Glovebox egress authority", nullptr,
                          {{NID_basic_constraints, "critical,CA:TRUE,pathlen:0"},
                           {NID_key_usage, "critical,keyCertSign,cRLSign"},
                           {NID_subject_key_identifier, "hash"}});
    }
    return *authority;
  }

  std::mutex mutex;
  std::optional<std::string> of_host;
  std::optional<Certified> authority;
  std::map<std::string, Owned<SSL_CTX>> clients;
  std::map<std::string, Owned<SSL_CTX>> servers;
};

Tls::Tls() : state_(std::make_unique<State>()) {}
Tls::~Tls() = default;

std::string Tls::bundle(const std::string& extra, bool with_own_authority) {
  const std::lock_guard lock(state_->mutex);
  return (with_own_authority ? pem_of(state_->own_authority().certificate.get()) : "") + extra +
         state_->trusted_by_host();
}

Ssl Tls::to_upstream(const std::string& host, const std::string& extra) {
  const std::lock_guard lock(state_->mutex);
  if (!state_->clients.contains(extra)) state_->clients.emplace(extra, trusting(state_->trusted_by_host() + extra));
  Ssl ssl = own(SSL_new(state_->clients.at(extra).get()), SSL_free);
  SSL_set_hostflags(ssl.get(), X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
  require(Address::parse(host)
              ? X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl.get()), host.c_str()) == 1
              : SSL_set1_host(ssl.get(), host.c_str()) == 1 && SSL_set_tlsext_host_name(ssl.get(), host.c_str()) == 1,
          "take a host's name");
  SSL_set_connect_state(ssl.get());
  return ssl;
}

Ssl Tls::to_job(const std::string& host) {
  const std::lock_guard lock(state_->mutex);
  if (!state_->servers.contains(host)) state_->servers.emplace(host, presenting(host, state_->own_authority()));
  Ssl ssl = own(SSL_new(state_->servers.at(host).get()), SSL_free);
  SSL_set_accept_state(ssl.get());
  return ssl;
}

}  // namespace glovebox::egress
