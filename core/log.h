// One JSON object a line, on stderr. Raw text has no way in: a field is a literal, a number, an id, scrubbed text, or
// an exception, which the logger scrubs.
#pragma once

#include <cstdint>
#include <exception>
#include <initializer_list>
#include <memory>
#include <string_view>
#include <type_traits>
#include <variant>

#include "core/names.h"
#include "core/request.h"
#include "core/scrubbed.h"

namespace spdlog {
class logger;
}

namespace glovebox {

enum class LogLevel { kDebug, kInfo, kWarning, kError };
constexpr auto names_of(LogLevel /*tag*/) { return names("debug", "info", "warning", "error"); }

// Text that was known when the program was compiled.
struct Literal {
  consteval Literal(const char* words) : text(words) {}
  std::string_view text;
};

// Borrows its value for the length of one logging call.
class LogField {
 public:
  LogField(Literal name, std::int64_t number) : name_(name.text), value_(number) {}
  LogField(Literal name, const Scrubbed& text) : name_(name.text), value_(text.bytes()) {}
  template <typename Enum>
    requires std::is_enum_v<Enum>
  LogField(Literal name, Enum value) : name_(name.text), value_(name_of(value)) {}
  LogField(const RequestKey& key) : key_(&key) {}
  LogField(const std::exception& error) : error_(&error) {}

 private:
  friend class Logger;
  std::string_view name_;
  std::variant<std::int64_t, std::string_view> value_;
  const RequestKey* key_ = nullptr;
  const std::exception* error_ = nullptr;
};

// Thread-safe. Must not outlive its redactor.
class Logger {
 public:
  using Fields = std::initializer_list<LogField>;

  Logger(const Redactor& redactor, LogLevel level);

  void debug(Literal event, Fields fields = {}) const { write(LogLevel::kDebug, event, fields); }
  void info(Literal event, Fields fields = {}) const { write(LogLevel::kInfo, event, fields); }
  void warning(Literal event, Fields fields = {}) const { write(LogLevel::kWarning, event, fields); }
  void error(Literal event, Fields fields = {}) const { write(LogLevel::kError, event, fields); }

 private:
  void write(LogLevel level, Literal event, Fields fields) const;

  const Redactor& redactor_;
  LogLevel level_;
  std::shared_ptr<spdlog::logger> sink_;
};

}  // namespace glovebox
