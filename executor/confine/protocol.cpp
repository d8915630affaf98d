#include "executor/confine/protocol.h"

#include <sys/socket.h>
#include <unistd.h>

#include <cstring>

#include "executor/confine/system.h"

namespace glovebox::executor {
namespace {

constexpr std::size_t kMaxFds = 16;
constexpr std::chrono::seconds kPatience{60};

struct alignas(cmsghdr) Ancillary {
  std::array<char, CMSG_SPACE(kMaxFds * sizeof(int))> bytes{};
};

template <typename Body>
bool send_body(int socket, Body body, std::span<const int> fds, int flags = MSG_NOSIGNAL) {
  if (fds.size() > kMaxFds) return false;
  iovec data{&body, sizeof body};
  Ancillary ancillary;
  msghdr message{.msg_iov = &data, .msg_iovlen = 1};
  if (!fds.empty()) {
    message.msg_control = ancillary.bytes.data();
    message.msg_controllen = CMSG_SPACE(fds.size_bytes());
    cmsghdr* header = CMSG_FIRSTHDR(&message);
    header->cmsg_len = CMSG_LEN(fds.size_bytes());
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(header), fds.data(), fds.size_bytes());
  }
  return TEMP_FAILURE_RETRY(::sendmsg(socket, &message, flags)) == sizeof body;
}

template <typename Body>
std::optional<Message<Body>> receive_body(int socket) {
  Message<Body> received;
  iovec data{&received.body, sizeof received.body};
  Ancillary ancillary;
  msghdr message{.msg_iov = &data, .msg_iovlen = 1, .msg_control = &ancillary, .msg_controllen = sizeof ancillary};
  const auto receive = [&] { return TEMP_FAILURE_RETRY(::recvmsg(socket, &message, MSG_CMSG_CLOEXEC)); };
  ssize_t size = receive();
  // A peer that closed with a message unread is reported once, ahead of what it had sent.
  if (size < 0 && errno == ECONNRESET) size = receive();
  if (size != sizeof received.body) return std::nullopt;

  if (const cmsghdr* header = CMSG_FIRSTHDR(&message)) {
    std::vector<int> fds((header->cmsg_len - CMSG_LEN(0)) / sizeof(int));
    std::memcpy(fds.data(), CMSG_DATA(header), fds.size() * sizeof(int));
    for (const int fd : fds) received.fds.emplace_back(fd);
  }
  // Part of a list could pass for a whole one with fewer cgroups.
  if ((message.msg_flags & MSG_CTRUNC) != 0) received.fds.clear();
  return received;
}

}  // namespace

std::pair<Fd, Fd> make_channel() {
  std::array<int, 2> ends{};
  must(::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()), "make a socket pair");
  return {Fd(ends[0]), Fd(ends[1])};
}

bool send_message(int socket, const Order& order, std::span<const int> fds) noexcept {
  return send_body(socket, order, fds);
}

bool send_message(int socket, const Report& report, std::span<const int> fds) noexcept {
  return send_body(socket, report, fds);
}

bool hand_over_listener(int socket, int listener) noexcept {
  return send_body(socket, Report{.kind = Report::Kind::kObserved}, std::array{listener}, kHandOverFlags);
}

void report_failure(int socket, const std::exception& failure) noexcept {
  Report report{.kind = Report::Kind::kFailed};
  if (const auto* known = dynamic_cast<const ControlFailure*>(&failure)) report.control = known->control();
  std::strncpy(report.cause.data(), failure.what(), report.cause.size() - 1);
  send_message(socket, report);
}

void send_unobserved(int socket, Report::Kind kind) noexcept {
  const Report report{.kind = kind};
  ::send(socket, &report, sizeof report, MSG_NOSIGNAL);
}

std::optional<Message<Order>> receive_order(int socket) { return receive_body<Order>(socket); }

std::optional<Message<Report>> receive_report(int socket) {
  auto report = receive_body<Report>(socket);
  if (report && report->body.kind == Report::Kind::kFailed) {
    // A container's reports are no more to be trusted than its job.
    Report& body = report->body;
    body.cause.back() = '\0';
    const bool is_control = static_cast<std::size_t>(body.control) < kNames<Control>.size();
    throw ControlFailure(is_control ? body.control : Control::kNamespaces, body.cause.data());
  }
  return report;
}

Message<Report> await_ready(int socket) {
  if (!wait_readable(socket, kPatience)) throw Failure("the launcher does not answer");
  auto report = receive_report(socket);
  if (!report || report->body.kind != Report::Kind::kReady) throw Failure("the launcher stopped");
  return std::move(*report);
}

}  // namespace glovebox::executor
