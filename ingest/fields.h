// Typed access to the fields of one JSON object in a request. A null field is an absent one.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/error.h"

namespace glovebox::ingest {

// Keeps the first fault that it meets in `fault`, and gives empty values from then on, so that callers read straight
// through.
class Fields {
 public:
  // `prefix` is how messages name the object, as in "files[0].".
  Fields(const nlohmann::json& object, std::string prefix, std::optional<std::string>& fault)
      : object_(object), prefix_(std::move(prefix)), fault_(fault) {}

  void allow_only(std::span<const std::string_view> known) {
    for (const auto& [name, value] : object_.items()) {
      if (std::ranges::find(known, name) != known.end()) continue;
      std::string list;
      for (const std::string_view each : known) list.append(list.empty() ? "" : ", ").append(each);
      refuse(name, fmt::format("is not a known field; the fields are {}", list));
    }
  }

  const nlohmann::json* find(std::string_view name, nlohmann::json::value_t type) {
    const nlohmann::json* value = find(name);
    if (value == nullptr || value->type() == type) return value;
    refuse(name, fmt::format("must be a JSON {}, not a JSON {}", nlohmann::json(type).type_name(), value->type_name()));
    return nullptr;
  }

  [[nodiscard]] const nlohmann::json* find(std::string_view name) const {
    const auto found = object_.find(name);
    return fault_ || found == object_.end() || found->is_null() ? nullptr : &*found;
  }

  std::optional<std::string> text(std::string_view name, std::size_t max_bytes = std::string::npos) {
    const nlohmann::json* value = find(name, nlohmann::json::value_t::string);
    if (value == nullptr) return std::nullopt;
    auto result = value->get<std::string>();
    if (result.size() > max_bytes) refuse(name, fmt::format("is longer than the limit of {} bytes", max_bytes));
    return result;
  }

  std::string required_text(std::string_view name, std::size_t max_bytes = std::string::npos) {
    auto value = text(name, max_bytes);
    if (!value) refuse(name, "is required");
    return std::move(value).value_or("");
  }

  // An array or object of at most `max_size` entries; an empty one if absent.
  const nlohmann::json& collection(std::string_view name, nlohmann::json::value_t type, std::size_t max_size) {
    static const nlohmann::json none = nlohmann::json::object();
    const nlohmann::json* value = find(name, type);
    if (value != nullptr && value->size() > max_size) {
      refuse(name, fmt::format("has {} entries; the limit is {}", value->size(), max_size));
    }
    return value == nullptr || fault_ ? none : *value;
  }

  Fields inside(const nlohmann::json& object, std::string_view name) {
    return {object, fmt::format("{}{}.", prefix_, name), fault_};
  }

  void refuse(std::string_view name, std::string_view why) {
    if (!fault_) fault_ = fmt::format("\"{}{}\" {}", prefix_, name, why);
  }

 private:
  const nlohmann::json& object_;
  std::string prefix_;
  std::optional<std::string>& fault_;
};

}  // namespace glovebox::ingest
