// One HTTP call, as the routes see it. Only exchange.cpp and gateway.cpp know the HTTP library.
#pragma once

#include <functional>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "gateway/gateway.h"

namespace httplib {
struct Request;
struct Response;
class ContentReader;
}  // namespace httplib

namespace glovebox::gateway {

using Json = nlohmann::ordered_json;

// Ends a call with an error that is the caller's to correct. The message may quote the caller, and is scrubbed later.
class Refusal : public std::runtime_error {
 public:
  Refusal(int http_status, const char* error_code, const std::string& message)
      : runtime_error(message), status(http_status), code(error_code) {}

  int status;
  const char* code;
};

class Exchange {
 public:
  using Write = std::function<void(std::string_view)>;

  Exchange(const httplib::Request& request, httplib::Response& response, const httplib::ContentReader* reader)
      : request_(request), response_(response), reader_(reader) {}

  // What the route's pattern captured.
  [[nodiscard]] std::string captured() const;
  [[nodiscard]] std::string header(const char* name) const;
  [[nodiscard]] Fields query() const;

  // Nothing is read before this is called, so a caller who is refused costs no memory. Throws Refusal.
  std::string body(std::size_t most);
  Fields form();
  // Closing a socket with input unread can destroy the answer on its way.
  void discard_body();

  void set_header(const char* name, const std::string& value);
  void reply(int status, const char* media_type, std::string content);
  void reply(int status, const Json& document);
  // `produce` runs after the route has returned. If it throws, the caller sees a broken download.
  void stream(const char* media_type, std::function<void(const Write&)> produce, const Logger& log);

 private:
  [[nodiscard]] bool has_body() const;

  const httplib::Request& request_;
  httplib::Response& response_;
  const httplib::ContentReader* reader_;
};

// The first value, or empty.
std::string field(const Fields& fields, const std::string& name);
// Throws Refusal unless it is absent, or a whole number up to `most`.
std::optional<std::int64_t> number_field(const Fields& fields, const std::string& name, std::int64_t most);

enum class Method { kGet, kPost, kDelete };

struct Route {
  Method method;
  const char* pattern;
  std::function<void(Exchange&)> handle;
};

std::string_view asset(std::string_view name);

}  // namespace glovebox::gateway
