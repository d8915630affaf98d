#include "egress/http.h"

#include <algorithm>
#include <boost/beast/http/basic_parser.hpp>
#include <limits>

#include "core/names.h"
#include "core/text.h"

namespace glovebox::egress {

class MessageReader::Parser {
 public:
  virtual ~Parser() = default;

  // Gives how many of the bytes it used: none, if it needs more.
  virtual std::size_t feed(std::string_view bytes) = 0;
  virtual void end() = 0;

  Head head;
  bool has_head = false;
  std::string body;
  bool complete = false;
};

namespace {

namespace beast = boost::beast;
using beast::error_code;
using Text = beast::string_view;

constexpr std::uint32_t kLargestHead = 64 << 10;

template <bool IsRequest>
class BeastParser final : public MessageReader::Parser, beast::http::basic_parser<IsRequest> {
 public:
  explicit BeastParser(bool without_body) {
    this->header_limit(kLargestHead);
    this->body_limit(std::numeric_limits<std::uint64_t>::max());
    this->skip(without_body);
  }

  std::size_t feed(std::string_view bytes) override {
    error_code error;
    const std::size_t used = this->put(boost::asio::buffer(bytes.data(), bytes.size()), error);
    if (error && error != beast::http::error::need_more) throw Malformed(error.message());
    return used;
  }

  void end() override {
    error_code error;
    if (has_head) this->put_eof(error);
    if (!complete) throw Broken("the message was cut short");
  }

 private:
  void on_request_impl(beast::http::verb /*verb*/, Text method, Text target, int version,
                       error_code& /*error*/) override {
    head = {.method = std::string(method), .target = std::string(target), .knows_chunks = version >= 11};
  }
  void on_response_impl(int status, Text reason, int version, error_code& /*error*/) override {
    head = {.status = status, .reason = std::string(reason), .knows_chunks = version >= 11};
  }
  // Trailers are dropped.
  void on_field_impl(beast::http::field /*field*/, Text name, Text value, error_code& /*error*/) override {
    if (!has_head) head.fields.push_back({std::string(name), std::string(value)});
  }
  void on_header_impl(error_code& /*error*/) override { has_head = true; }
  void on_body_init_impl(const boost::optional<std::uint64_t>& /*length*/, error_code& /*error*/) override {}
  std::size_t on_body_impl(Text bytes, error_code& /*error*/) override {
    body.append(bytes.data(), bytes.size());
    return bytes.size();
  }
  void on_chunk_header_impl(std::uint64_t /*size*/, Text /*extensions*/, error_code& /*error*/) override {}
  std::size_t on_chunk_body_impl(std::uint64_t /*left*/, Text bytes, error_code& error) override {
    return on_body_impl(bytes, error);
  }
  void on_finish_impl(error_code& /*error*/) override { complete = true; }
};

void read_framing(Head& head) {
  const std::string coding = head.folded("transfer-encoding");
  head.chunked = coding == "chunked";
  if (!head.chunked && !coding.empty()) throw Malformed("it has a transfer coding other than chunked");
  // The parser has seen to it that this is a number, and that any repeats agree.
  if (const std::string length = head.folded("content-length"); !length.empty()) head.length = std::stoull(length);
}

}  // namespace

std::string Head::folded(std::string_view name) const {
  std::string values;
  for (const Field& field : fields) {
    if (lower_ascii(field.name) != name) continue;
    values.append(values.empty() ? "" : ",").append(lower_ascii(field.value));
  }
  return values;
}

void Head::remove(std::string_view name) {
  std::erase_if(fields, [&](const Field& field) { return lower_ascii(field.name) == lower_ascii(name); });
}

bool is_for_one_hop(std::string_view name) {
  constexpr auto kHopFields =
      names("connection", "content-length", "expect", "host", "keep-alive", "proxy-authenticate", "proxy-authorization",
            "proxy-connection", "te", "trailer", "transfer-encoding", "upgrade");
  return std::ranges::count(kHopFields, lower_ascii(name)) > 0;
}

MessageReader::MessageReader(Kind kind, Channel& channel, std::string& buffer) : channel_(channel), buffer_(buffer) {
  if (kind == Kind::kRequest) {
    parser_ = std::make_unique<BeastParser<true>>(false);
  } else {
    parser_ = std::make_unique<BeastParser<false>>(kind == Kind::kResponseWithoutBody);
  }
}

MessageReader::~MessageReader() = default;

void MessageReader::advance() {
  // Some servers leave out the space after a status that has no reason. Clients accept that, and the parser does not.
  constexpr std::size_t kBareStatusBytes = std::string_view("HTTP/1.1 200").size();
  if (!parser_->has_head && buffer_.starts_with("HTTP/") && buffer_.find('\r') == kBareStatusBytes) {
    buffer_.insert(kBareStatusBytes, 1, ' ');
  }
  const std::size_t used = buffer_.empty() ? 0 : parser_->feed(buffer_);
  buffer_.erase(0, used);
  if (used > 0) return;
  if (buffer_.size() > kLargestHead) throw Malformed("a line is too long");
  if (!channel_.read(buffer_)) parser_->end();
}

std::optional<Head> MessageReader::head() {
  if (buffer_.empty() && !channel_.read(buffer_)) return std::nullopt;
  // A client that speaks TLS at once would otherwise wait for an answer, while we wait for the end of its line.
  if (buffer_.front() < 'A' || buffer_.front() > 'Z') throw Malformed("it is not HTTP");
  while (!parser_->has_head) advance();
  read_framing(parser_->head);
  return parser_->head;
}

std::optional<std::string> MessageReader::body() {
  while (parser_->body.empty() && !parser_->complete) advance();
  if (parser_->body.empty()) return std::nullopt;
  return std::exchange(parser_->body, {});
}

}  // namespace glovebox::egress
