// Blocking reads and writes on a socket, with or without TLS, that give up when the job ends.
#pragma once

#include <poll.h>

#include <chrono>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "core/error.h"
#include "core/fd.h"

struct ssl_st;

namespace glovebox::egress {

// A connection cannot go on. That is the job's or the upstream's affair, and no fault of the proxy.
class Broken : public Failure {
 public:
  using Failure::Failure;
};

// The peer takes no more. What it has sent may still be read.
class Unheard : public Broken {
 public:
  Unheard() : Broken("the peer has stopped reading") {}
};

// Set once, by any thread, and then ends every wait.
class Latch {
 public:
  Latch();
  void set() const;
  [[nodiscard]] int fd() const { return event_.get(); }

  // False if `patience` runs out first; a negative one never does. Throws Broken once the latch is set.
  bool wait(std::span<pollfd> watched, std::chrono::milliseconds patience = std::chrono::milliseconds(-1)) const;

 private:
  Fd event_;
};

using Ssl = std::unique_ptr<ssl_st, void (*)(ssl_st*)>;

// For one thread, which must have SIGPIPE blocked. Throws Broken.
class Channel {
 public:
  // Hears of the bytes written and read, and may throw.
  using Meter = std::function<void(std::int64_t written, std::int64_t read)>;

  // `socket` is non-blocking.
  Channel(Fd socket, const Latch& stop, Meter meter = {});

  // Makes the handshake. All that follows is encrypted.
  void secure(Ssl ssl);

  // Appends some bytes. False at the end of the stream.
  bool read(std::string& buffer);
  void write(std::string_view bytes);

  // Ends the stream, and waits a moment for the peer to: closing with its bytes unread could make it lose ours.
  void finish() noexcept;

  [[nodiscard]] int fd() const { return socket_.get(); }

 private:
  void await(short events) const;
  // After a call of OpenSSL's has failed, waits for what it wants. False if the peer has ended the stream.
  bool await_tls(int result) const;

  Fd socket_;
  const Latch& stop_;
  Meter meter_;
  Ssl ssl_;
};

}  // namespace glovebox::egress
