// JSON that is only read, at a fraction of the cost of building a `Json`. Private to this folder.
#pragma once

#include <simdjson.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/error.h"

namespace glovebox::auditor {

// The text is not JSON, or a value is not of the type that was asked for.
class Malformed : public Failure {
 public:
  Malformed() : Failure("a record is not in the record format") {}
};

// One value, borrowed from its JsonDocument.
class JsonView {
 public:
  using Members = std::vector<std::pair<std::string_view, JsonView>>;

  JsonView() = default;  // null
  explicit JsonView(simdjson::dom::element element) : element_(element) {}

  [[nodiscard]] bool is_null() const { return !element_ || element_->is_null(); }
  [[nodiscard]] bool is_text() const { return element_ && element_->is_string(); }

  [[nodiscard]] bool is_false() const { return element_ && element_->is_bool() && !as<bool>(); }

  // Looks into a value that may have been erased: whatever is not there is null.
  JsonView operator[](std::string_view name) const { return find(name).value_or(JsonView()); }
  [[nodiscard]] std::vector<JsonView> items() const;

  // These throw Malformed.
  [[nodiscard]] JsonView at(std::string_view name) const;
  [[nodiscard]] std::string_view text() const { return as<std::string_view>(); }
  [[nodiscard]] std::int64_t integer() const { return as<std::int64_t>(); }
  [[nodiscard]] bool boolean() const { return as<bool>(); }
  [[nodiscard]] Members members() const;
  // For an object. Parsers differ on which of two equal names counts.
  void require_distinct_names() const;
  // As PostgreSQL spells the same value in `jsonb`, with U+FFFD for NUL. Numbers must be whole.
  [[nodiscard]] std::string jsonb() const;

 private:
  [[nodiscard]] std::optional<JsonView> find(std::string_view name) const;
  void append_jsonb(std::string& out) const;

  template <typename T>
  [[nodiscard]] T as() const {
    T value{};
    if (!element_ || element_->get(value) != simdjson::SUCCESS) throw Malformed();
    return value;
  }

  std::optional<simdjson::dom::element> element_;
};

class JsonDocument {
 public:
  // Throws Malformed. An empty text is null.
  explicit JsonDocument(std::string_view text);
  JsonDocument(const JsonDocument&) = delete;
  JsonDocument& operator=(const JsonDocument&) = delete;

  [[nodiscard]] JsonView root() const { return root_; }

 private:
  simdjson::dom::document document_;
  JsonView root_;
};

}  // namespace glovebox::auditor
