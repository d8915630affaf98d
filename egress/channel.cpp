#include "egress/channel.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <vector>

namespace glovebox::egress {
namespace {

constexpr std::size_t kPieceBytes = 1 << 16;
constexpr std::chrono::seconds kLinger{2};

}  // namespace

Latch::Latch() : event_(::eventfd(0, EFD_CLOEXEC)) {
  if (!event_) throw_errno("cannot make an event");
}

void Latch::set() const { ::eventfd_write(fd(), 1); }

bool Latch::wait(std::span<pollfd> watched, std::chrono::milliseconds patience) const {
  std::vector<pollfd> all(watched.begin(), watched.end());
  all.push_back({fd(), POLLIN});
  const auto ready = TEMP_FAILURE_RETRY(::poll(all.data(), all.size(), static_cast<int>(patience.count())));
  if (ready < 0 || all.back().revents != 0) throw Broken("the job has ended");
  std::copy_n(all.begin(), watched.size(), watched.begin());
  return ready > 0;
}

Channel::Channel(Fd socket, const Latch& stop, Meter meter)
    : socket_(std::move(socket)), stop_(stop), meter_(std::move(meter)), ssl_(nullptr, SSL_free) {}

void Channel::await(short events) const {
  pollfd watched{fd(), events};
  stop_.wait({&watched, 1});
}

bool Channel::await_tls(int result) const {
  const int error = SSL_get_error(ssl_.get(), result);
  if (error == SSL_ERROR_ZERO_RETURN) return false;
  if (error == SSL_ERROR_WANT_READ || error == SSL_ERROR_WANT_WRITE) {
    await(error == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT);
    return true;
  }
  const long verdict = SSL_get_verify_result(ssl_.get());
  const char* cause =
      verdict != X509_V_OK ? X509_verify_cert_error_string(verdict) : ERR_reason_error_string(ERR_get_error());
  throw Broken(cause != nullptr ? cause : "the connection was lost");
}

void Channel::secure(Ssl ssl) {
  ssl_ = std::move(ssl);
  ERR_clear_error();
  if (SSL_set_fd(ssl_.get(), fd()) != 1) throw Broken("TLS cannot start");
  for (int result = 0; (result = SSL_do_handshake(ssl_.get())) != 1;) {
    if (!await_tls(result)) throw Broken("the peer left during the handshake");
  }
}

bool Channel::read(std::string& buffer) {
  std::array<char, kPieceBytes> piece;
  while (true) {
    ERR_clear_error();
    const ssize_t count =
        ssl_ ? SSL_read(ssl_.get(), piece.data(), piece.size()) : ::recv(fd(), piece.data(), piece.size(), 0);
    if (count > 0) {
      if (meter_) meter_(0, count);
      buffer.append(piece.data(), static_cast<std::size_t>(count));
      return true;
    }
    if (ssl_ ? !await_tls(static_cast<int>(count)) : count == 0) return false;
    if (ssl_) continue;
    if (errno != EAGAIN && errno != EINTR) throw Broken(errno_text());
    await(POLLIN);
  }
}

void Channel::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const std::size_t size = std::min(bytes.size(), kPieceBytes);
    ERR_clear_error();
    errno = 0;
    const ssize_t count = ssl_ ? SSL_write(ssl_.get(), bytes.data(), static_cast<int>(size))
                               : ::send(fd(), bytes.data(), size, MSG_NOSIGNAL);
    if (count > 0) {
      bytes.remove_prefix(static_cast<std::size_t>(count));
      if (meter_) meter_(count, 0);
    } else if (!ssl_ && (errno == EAGAIN || errno == EINTR)) {
      await(POLLOUT);
    } else if (!ssl_ || errno == EPIPE || errno == ECONNRESET || !await_tls(static_cast<int>(count))) {
      throw Unheard();
    }
  }
}

void Channel::finish() noexcept {
  if (ssl_) SSL_shutdown(ssl_.get());
  ::shutdown(fd(), SHUT_WR);
  std::array<pollfd, 2> watched = {{{fd(), POLLIN}, {stop_.fd(), POLLIN}}};
  std::array<char, kPieceBytes> unwanted;
  for (const auto end = std::chrono::steady_clock::now() + kLinger; std::chrono::steady_clock::now() < end;) {
    if (::poll(watched.data(), watched.size(), kLinger / std::chrono::milliseconds(1)) <= 0) return;
    if (::recv(fd(), unwanted.data(), unwanted.size(), 0) <= 0) return;
  }
}

}  // namespace glovebox::egress
