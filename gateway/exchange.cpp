#include "gateway/exchange.h"

#include <httplib.h>

#include <charconv>

#include "core/embedded.h"
#include "core/text.h"

namespace glovebox::embedded {
std::span<const EmbeddedFile> gateway_assets();
}  // namespace glovebox::embedded

namespace glovebox::gateway {
namespace {

constexpr std::size_t kLargestForm = 64 << 10;
constexpr std::size_t kMostDiscarded = 8 << 20;

Fields filled(Fields fields) {
  std::erase_if(fields, [](const auto& each) { return trim(each.second).empty(); });
  return fields;
}

}  // namespace

std::string Exchange::captured() const { return request_.matches[1]; }

std::string Exchange::header(const char* name) const { return request_.get_header_value(name); }

Fields Exchange::query() const { return filled(request_.params); }

bool Exchange::has_body() const {
  return reader_ != nullptr && (request_.has_header("Content-Length") || request_.has_header("Transfer-Encoding"));
}

std::string Exchange::body(std::size_t most) {
  if (request_.is_multipart_form_data()) throw Refusal(415, "invalid", "send the content itself, not a multipart form");
  const auto too_large = [&] { return Refusal(413, "too_large", fmt::format("the limit is {} bytes", most)); };
  if (request_.get_header_value<std::uint64_t>("Content-Length") > most) throw too_large();
  std::string content;
  const bool whole = !has_body() || (*std::exchange(reader_, nullptr))([&](const char* bytes, std::size_t size) {
    return content.append(bytes, size).size() <= most;
  });
  if (content.size() > most) throw too_large();
  if (!whole) throw Refusal(400, "invalid", "the body ends too early, or its encoding cannot be read");
  return content;
}

Fields Exchange::form() {
  Fields fields;
  httplib::detail::parse_query_text(body(kLargestForm), fields);
  return filled(std::move(fields));
}

void Exchange::discard_body() {
  if (!has_body() || request_.is_multipart_form_data()) return;
  std::size_t seen = 0;
  const int status = response_.status;
  (*std::exchange(reader_, nullptr))([&](const char*, std::size_t size) { return (seen += size) <= kMostDiscarded; });
  response_.status = status;
}

void Exchange::set_header(const char* name, const std::string& value) { response_.set_header(name, value); }

void Exchange::reply(int status, const char* media_type, std::string content) {
  response_.status = status;
  response_.body = std::move(content);
  response_.set_header("Content-Type", media_type);
}

void Exchange::reply(int status, const Json& document) {
  reply(status, "application/json", document.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n");
}

void Exchange::stream(const char* media_type, std::function<void(const Write&)> produce, const Logger& log) {
  response_.status = 200;
  response_.set_chunked_content_provider(media_type,
                                         [produce = std::move(produce), &log](std::size_t, httplib::DataSink& sink) {
                                           try {
                                             produce([&](std::string_view bytes) {
                                               if (!bytes.empty() && !sink.write(bytes.data(), bytes.size()))
                                                 throw Failure("the caller has gone");
                                             });
                                           } catch (const std::exception& error) {
                                             log.warning("a download was cut short", {error});
                                             return false;
                                           }
                                           sink.done();
                                           return true;
                                         });
}

std::string field(const Fields& fields, const std::string& name) {
  const auto found = fields.lower_bound(name);
  return found == fields.end() || found->first != name ? "" : found->second;
}

std::optional<std::int64_t> number_field(const Fields& fields, const std::string& name, std::int64_t most) {
  const std::string spelled = field(fields, name);
  if (spelled.empty()) return std::nullopt;
  const std::string_view digits = spelled;
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  if (error == std::errc() && end == digits.end() && number >= 0 && number <= most) return number;
  throw Refusal(400, "invalid", fmt::format("{} must be a whole number from 0 to {}", name, most));
}

std::string_view asset(std::string_view name) {
  return std::ranges::find(embedded::gateway_assets(), name, &EmbeddedFile::name)->content;
}

}  // namespace glovebox::gateway
