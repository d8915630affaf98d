#include "egress/proxy.h"

#include <fmt/format.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include <algorithm>
#include <csignal>

namespace glovebox::egress {
namespace {

// Connections that are served at once. Others wait their turn, and clients keep idle ones open, so this is generous.
constexpr std::size_t kMostThreads = 256;

constexpr const char* kTrustFile = ".certificates.pem";

// OpenSSL writes without MSG_NOSIGNAL.
void block_broken_pipes() {
  sigset_t signals;
  ::sigemptyset(&signals);
  ::sigaddset(&signals, SIGPIPE);
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

// A job's own servers stay within its reach, unless the profile means the worker's by that name.
std::string own_hosts(const Grant& grant) {
  std::vector<std::string_view> hosts = {"localhost", "127.0.0.1", "::1"};
  std::erase_if(hosts, [&](std::string_view host) {
    return std::ranges::any_of(grant.hosts, [&](const HostPattern& each) { return each.endpoint.has_host(host); });
  });
  return fmt::to_string(fmt::join(hosts, ","));
}

}  // namespace

Proxy::Proxy(const Grant& grant, Tls& tls, std::vector<Injection> injections, std::function<Veil()> new_veil)
    : context_{grant, tls, std::move(injections), std::move(new_veil)} {}

// wget takes no variable for its authorities.
std::vector<InputFile> Proxy::home_files(std::string_view home_folder) const {
  return {{kTrustFile, context_.tls.bundle(context_.grant.certificates, !context_.injections.empty())},
          {".wgetrc", fmt::format("ca_certificate = {}/{}\n", home_folder, kTrustFile)}};
}

std::map<std::string, std::string> Proxy::environment(std::string_view home_folder) const {
  // pip would ask pypi.org for its own newest version, and would not install into the home of Debian's Python.
  std::map<std::string, std::string> variables = {
      {"NODE_USE_ENV_PROXY", "1"}, {"PIP_DISABLE_PIP_VERSION_CHECK", "1"}, {"PIP_BREAK_SYSTEM_PACKAGES", "1"}};
  for (const char* name : {"http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"}) {
    variables[name] = fmt::format("http://127.0.0.1:{}", kDoorPort);
  }
  variables["no_proxy"] = variables["NO_PROXY"] = own_hosts(context_.grant);
  for (const char* name :
       {"SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "PIP_CERT", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS"}) {
    variables[name] = fmt::format("{}/{}", home_folder, kTrustFile);
  }
  return variables;
}

void Proxy::serve(std::unique_ptr<Door> door) {
  door_ = std::move(door);
  const std::lock_guard lock(threads_mutex_);
  add_thread();
}

void Proxy::add_thread() {
  threads_.emplace_back([this] { work(); });
  ++idle_;
}

// Gives none once no more are to be served. Closing the door then refuses them.
Fd Proxy::next_connection() {
  const std::lock_guard lock(door_mutex_);
  while (door_ && !context_.logbook.is_flooded()) {
    pollfd watched{door_->fd(), POLLIN};
    context_.stop.wait({&watched, 1});
    if (Fd socket = door_->accept()) return socket;
    if ((watched.revents & POLLHUP) != 0) break;
    context_.stop.wait({}, std::chrono::milliseconds(10));  // the worker may be short of descriptors
  }
  door_.reset();
  return {};
}

void Proxy::work() {
  block_broken_pipes();
  try {
    while (Fd socket = next_connection()) {
      std::unique_lock lock(threads_mutex_);
      if (--idle_ == 0 && threads_.size() < kMostThreads && !stopping_) add_thread();
      lock.unlock();
      const int on = 1;
      ::setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
      serve_connection(std::move(socket), context_);
      lock.lock();
      ++idle_;
    }
  } catch (const std::exception&) {
    return;  // the job has ended, or the worker can start no more threads
  }
}

void Proxy::stop() {
  context_.stop.set();
  std::unique_lock lock(threads_mutex_);
  stopping_ = true;
  lock.unlock();
  threads_.clear();
}

void Proxy::finish(Behaviour& behaviour) {
  stop();
  context_.logbook.copy_to(behaviour);
}

}  // namespace glovebox::egress
