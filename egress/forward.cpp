#include "egress/forward.h"

namespace glovebox::egress {
namespace {

bool wants_to_last(const Head& head) {
  return head.knows_chunks && head.folded("connection").find("close") == std::string::npos;
}

std::string render(std::string text, const Head& head, bool lasting) {
  for (const auto& [name, value] : head.fields) {
    if (!is_for_one_hop(name)) text += fmt::format("{}: {}\r\n", name, value);
  }
  if (head.length) text += fmt::format("Content-Length: {}\r\n", *head.length);
  if (head.chunked) text += "Transfer-Encoding: chunked\r\n";
  return text + (lasting ? "\r\n" : "Connection: close\r\n\r\n");
}

// What the veil holds back is dropped if the body is cut short: it may be the start of the secret.
void copy_body(MessageReader& from, Channel& to, bool chunked, const Veil& veil = {}) {
  const auto send = [&](const std::string& bytes) {
    if (!bytes.empty()) to.write(chunked ? fmt::format("{:x}\r\n{}\r\n", bytes.size(), bytes) : bytes);
  };
  while (const auto piece = from.body()) send(veil ? veil(*piece, false) : *piece);
  if (veil) send(veil({}, true));
  if (chunked) to.write("0\r\n\r\n");
}

// An echo that is compressed, or fetched a part at a time, would pass the veil.
void add_credentials(Head& head, const std::vector<Field>& credentials) {
  for (const char* name : {"accept-encoding", "range", "request-range", "if-range"}) head.remove(name);
  head.fields.push_back({"Accept-Encoding", "identity"});
  for (const Field& credential : credentials) {
    head.remove(credential.name);
    head.fields.push_back(credential);
  }
}

void require_readable(const Head& response) {
  const std::string coding = response.folded("content-encoding");
  if (response.status == 206 || (!coding.empty() && coding != "identity")) {
    throw Malformed("it is compressed or partial, so the credential could not be looked for in it");
  }
}

// False if the upstream stopped reading, as one does that has refused the request already.
bool pass_request(const Head& head, MessageReader& request, Channel& upstream, const Forwarding& forwarding,
                  bool lasting) {
  try {
    upstream.write(render(fmt::format("{} {} HTTP/1.1\r\nHost: {}\r\n", head.method, head.target, forwarding.host),
                          head, lasting));
    copy_body(request, upstream, head.chunked);
    return true;
  } catch (const Unheard&) {
    return false;
  }
}

// Gives whether the connections still last.
bool pass_response(Head head, MessageReader& response, const Head& request, Channel& job, const Forwarding& forwarding,
                   bool lasting) {
  const bool has_body = request.method != "HEAD" && head.status != 204 && head.status != 304;
  lasting = lasting && wants_to_last(head) && (!has_body || head.length || head.chunked);
  if (has_body && forwarding.new_veil) head.length.reset();
  head.chunked = has_body && !head.length && request.knows_chunks;
  const std::string text = render(fmt::format("HTTP/1.1 {} {}\r\n", head.status, head.reason), head, lasting);
  job.write(forwarding.new_veil ? forwarding.new_veil()(text, true) : text);
  copy_body(response, job, head.chunked, forwarding.new_veil ? forwarding.new_veil() : Veil());
  return lasting;
}

}  // namespace

bool forward(Head head, MessageReader& request, Channel& job, Channel& upstream, const Forwarding& forwarding,
             bool& answering) {
  if (!forwarding.credentials.empty()) add_credentials(head, forwarding.credentials);
  if (head.folded("expect") == "100-continue") job.write("HTTP/1.1 100 Continue\r\n\r\n");
  const bool lasting = forwarding.may_last && wants_to_last(head);
  const bool heard = pass_request(head, request, upstream, forwarding, lasting);

  using Kind = MessageReader::Kind;
  for (std::string buffer;;) {
    MessageReader response(head.method == "HEAD" ? Kind::kResponseWithoutBody : Kind::kResponse, upstream, buffer);
    std::optional<Head> answer = response.head();
    if (!answer) throw Broken("it closed the connection without an answer");
    if (answer->status < 200) continue;
    if (forwarding.new_veil) require_readable(*answer);
    answering = true;
    return pass_response(std::move(*answer), response, head, job, forwarding, lasting && heard) && buffer.empty();
  }
}

}  // namespace glovebox::egress
