#include "egress/session.h"

#include <algorithm>

#include "core/splice.h"
#include "core/text.h"
#include "egress/dial.h"

namespace glovebox::egress {
namespace {

constexpr std::string_view kScheme = "http://";
constexpr std::string_view kEstablished = "HTTP/1.1 200 Connection established\r\n\r\n";

// Unwinds a connection that the grant does not allow.
struct Refused : std::exception {
  explicit Refused(Refusal why) : cause(why) {}
  Refusal cause;
};

std::string explain(Refusal cause, const Grant& grant) {
  switch (cause) {
    case Refusal::kHost:
      return "the profile does not list this host and port";
    case Refusal::kAddress:
      return "this host has no address that the profile allows";
    case Refusal::kConnections:
      return fmt::format("the job has made the {} connections that its profile allows", grant.max_connections);
    case Refusal::kBytes:
      return fmt::format("the job has moved the {} MB that its profile allows", grant.max_mb);
    case Refusal::kMalformed:
      break;
  }
  return "this proxy takes CONNECT HOST:PORT, or a request for an http:// URL";
}

// Of a plain request, it leaves the path as the target.
Endpoint take_endpoint(Head& head) {
  std::optional<Endpoint> endpoint;
  if (head.method == "CONNECT") {
    endpoint = Endpoint::parse(head.target, kHttpsPort);
  } else if (lower_ascii(head.target).starts_with(kScheme)) {
    const std::size_t path = std::min(head.target.find_first_of("/?#", kScheme.size()), head.target.size());
    endpoint = Endpoint::parse(std::string_view(head.target).substr(0, path).substr(kScheme.size()), kHttpPort);
    head.target.erase(0, path);
    if (!head.target.starts_with('/')) head.target.insert(0, 1, '/');
  }
  if (!endpoint) throw Refused(Refusal::kMalformed);
  return *endpoint;
}

class Session {
 public:
  Session(Fd socket, Context& context) : context_(context), job_(std::move(socket), context.stop) {}

  void run() {
    std::string complaint;
    try {
      serve();
    } catch (const Refused& refused) {
      complaint = refuse(refused.cause);
    } catch (const Malformed& malformed) {
      if (entry_) entry_->ending = Ending::kUnreadable;
      complaint = entry_ ? failure("a message cannot be passed on", malformed) : refuse(Refusal::kMalformed);
    } catch (const std::exception& broken) {
      if (entry_) complaint = failure("the connection failed", broken);
    }
    if (entry_) context_.logbook.add(*entry_);
    if (!complaint.empty() && !answering_) job_.write(complaint);
    job_.finish();
  }

 private:
  // The cause is in the status line too, since that is all that a client shows of a tunnel's refusal.
  static std::string answer(int status, std::string_view cause) {
    const std::string text = fmt::format("Glovebox: {}\n", cause);
    return fmt::format(
        "HTTP/1.1 {} Glovebox: {}\r\nContent-Type: text/plain\r\nContent-Length: {}\r\n"
        "Connection: close\r\n\r\n{}",
        status, cause, text.size(), text);
  }

  std::string refuse(Refusal cause) {
    context_.logbook.refuse(cause, target_ ? target_->text() : kUnknownTarget);
    return answer(cause == Refusal::kMalformed ? 400 : 403, explain(cause, context_.grant));
  }

  // No exception's text quotes a message.
  static std::string failure(std::string_view what, const std::exception& cause) {
    return answer(502, fmt::format("{}: {}", what, cause.what()));
  }

  void serve() {
    MessageReader request(MessageReader::Kind::kRequest, job_, buffer_);
    std::optional<Head> head = request.head();
    if (!head) return;
    target_ = take_endpoint(*head);
    Channel upstream(connect(), context_.stop, [this](auto sent, auto received) { count(sent, received); });

    Forwarding forwarding{.host = target_->text(kHttpPort)};
    const Endpoint* named = nullptr;
    for (const Injection& injection : context_.injections) {
      if (!injection.upstream.is(*target_)) continue;
      named = &injection.upstream;
      forwarding = {named->text(kHttpsPort), std::move(forwarding.credentials), context_.new_veil};
      forwarding.credentials.push_back(injection.field);
    }
    if (named != nullptr) {
      entry_->ending = Ending::kUntrusted;
      upstream.secure(context_.tls.to_upstream(named->host, context_.grant.certificates));
    }
    entry_->ending = Ending::kClosed;

    if (head->method != "CONNECT") {
      pass_on(std::move(*head), request, upstream, forwarding);
      return;
    }
    forwarding.may_last = true;
    job_.write(kEstablished);
    answering_ = true;
    named != nullptr ? intercept(*named, upstream, forwarding) : tunnel(upstream);
  }

  // A name is looked up only once it is known to be listed, since a look-up carries data out too. An address that is
  // listed as a host is one that the operator has chosen.
  Fd connect() {
    const Grant& grant = context_.grant;
    if (!grant.lists(*target_)) throw Refused(Refusal::kHost);
    if (const auto limit = context_.logbook.reserve()) throw Refused(*limit);
    entry_ = {.host = target_->host, .port = target_->port, .ending = Ending::kUnreachable};

    const auto literal = Address::parse(target_->host);
    std::vector<Address> addresses = literal ? std::vector{*literal} : resolve(target_->host, context_.stop);
    if (!literal) std::erase_if(addresses, [&](const Address& each) { return !may_reach(each, grant.addresses); });
    for (const Address& address : addresses) {
      try {
        Fd socket = dial(address, target_->port, context_.stop);
        entry_->address = address.text();
        return socket;
      } catch (const Broken&) {
        if (&address == &addresses.back()) throw;
      }
    }
    entry_.reset();
    throw Refused(Refusal::kAddress);
  }

  void count(std::int64_t sent, std::int64_t received) {
    entry_->sent += sent;
    entry_->received += received;
    if (context_.logbook.spend(sent + received)) return;
    entry_->ending = Ending::kCapped;
    throw Refused(Refusal::kBytes);
  }

  void tunnel(Channel& upstream) {
    upstream.write(buffer_);
    for (Splice splice(job_.fd(), upstream.fd()); !splice.over();) {
      auto interest = splice.interest();
      context_.stop.wait(interest);
      const auto [sent, received] = splice.step();
      count(sent, received);
    }
  }

  // The job's TLS ends here, so that its request can be given the credential.
  void intercept(const Endpoint& named, Channel& upstream, const Forwarding& forwarding) {
    if (!buffer_.empty()) throw Refused(Refusal::kMalformed);
    job_.secure(context_.tls.to_job(named.host));
    do {
      answering_ = false;
      MessageReader request(MessageReader::Kind::kRequest, job_, buffer_);
      auto head = request.head();
      if (!head || !pass_on(std::move(*head), request, upstream, forwarding)) return;
    } while (job_speaks_first(upstream));
  }

  // An upstream that stirs while nothing is asked of it is closing, and the job must see that too.
  bool job_speaks_first(const Channel& upstream) {
    std::array<pollfd, 2> watched = {{{job_.fd(), POLLIN}, {upstream.fd(), POLLIN}}};
    if (buffer_.empty()) context_.stop.wait(watched);
    return watched[1].revents == 0;
  }

  // TRACE asks for an echo. A whole URL or a CONNECT would ask the upstream to take the credential further.
  bool pass_on(Head head, MessageReader& request, Channel& upstream, const Forwarding& forwarding) {
    const bool has_credential = !forwarding.credentials.empty();
    const std::string method = lower_ascii(head.method);
    if (!head.target.starts_with('/') || method == "connect" || (has_credential && method == "trace")) {
      throw Refused(Refusal::kMalformed);
    }
    entry_->credential = has_credential;
    return forward(std::move(head), request, job_, upstream, forwarding, answering_);
  }

  Context& context_;
  Channel job_;
  std::string buffer_;
  std::optional<Endpoint> target_;
  std::optional<Logbook::Entry> entry_;  // once the connection is admitted
  bool answering_ = false;               // so that no answer of ours can be sent any more
};

}  // namespace

void serve_connection(Fd socket, Context& context) noexcept {
  try {
    Session(std::move(socket), context).run();
  } catch (const std::exception&) {
    return;  // the job has gone without its answer
  }
}

}  // namespace glovebox::egress
