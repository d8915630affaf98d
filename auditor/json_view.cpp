#include "auditor/json_view.h"

#include <algorithm>
#include <map>

#include "store/value.h"

namespace glovebox::auditor {
namespace {

namespace dom = simdjson::dom;

void append_quoted(std::string& out, std::string_view text) {
  constexpr std::string_view kSpecial = "\"\\\b\f\n\r\t";
  constexpr std::string_view kEscapes = "\"\\bfnrt";
  out += '"';
  while (true) {
    const auto* const stop =
        std::ranges::find_if(text, [](unsigned char c) { return c < 0x20 || c == '"' || c == '\\'; });
    out.append(text.begin(), stop);
    if (stop == text.end()) break;
    if (const std::size_t index = kSpecial.find(*stop); index != std::string_view::npos) {
      out += {'\\', kEscapes[index]};
    } else {
      out += *stop == '\0' ? "\uFFFD" : fmt::format("\\u{:04x}", static_cast<int>(*stop));
    }
    text = {stop + 1, text.end()};
  }
  out += '"';
}

struct ShorterFirst {
  bool operator()(const std::string& a, const std::string& b) const {
    return a.size() != b.size() ? a.size() < b.size() : a < b;
  }
};

}  // namespace

std::optional<JsonView> JsonView::find(std::string_view name) const {
  dom::element member;
  if (!element_ || element_->at_key(name).get(member) != simdjson::SUCCESS) return std::nullopt;
  return JsonView(member);
}

JsonView JsonView::at(std::string_view name) const {
  const std::optional<JsonView> member = find(name);
  if (!member) throw Malformed();
  return *member;
}

std::vector<JsonView> JsonView::items() const {
  std::vector<JsonView> all;
  if (is_null()) return all;
  for (const dom::element item : as<dom::array>()) all.emplace_back(item);
  return all;
}

JsonView::Members JsonView::members() const {
  const auto object = as<dom::object>();
  Members all;
  all.reserve(object.size());
  for (const auto [name, value] : object) all.emplace_back(name, JsonView(value));
  return all;
}

void JsonView::require_distinct_names() const {
  Members all = members();
  std::ranges::sort(all, {}, &Members::value_type::first);
  if (std::ranges::adjacent_find(all, {}, &Members::value_type::first) != all.end()) throw Malformed();
}

std::string JsonView::jsonb() const {
  std::string out;
  out.reserve(128);
  append_jsonb(out);
  return out;
}

// The parser's limit on nesting bounds the recursion.
void JsonView::append_jsonb(std::string& out) const {
  std::string_view separator;
  if (!element_ || element_->is_null()) {
    out += "null";
  } else if (element_->is_string()) {
    append_quoted(out, text());
  } else if (element_->is_bool()) {
    out += as<bool>() ? "true" : "false";
  } else if (element_->is_array()) {
    out += '[';
    for (const dom::element item : as<dom::array>())
      JsonView(item).append_jsonb(out.append(std::exchange(separator, ", ")));
    out += ']';
  } else if (element_->is_object()) {
    std::map<std::string, JsonView, ShorterFirst> sorted;
    for (const auto [name, value] : as<dom::object>()) {
      sorted[name.find('\0') == std::string_view::npos ? std::string(name) : store::storable(name)] = JsonView(value);
    }
    out += '{';
    for (const auto& [name, value] : sorted) {
      append_quoted(out.append(std::exchange(separator, ", ")), name);
      value.append_jsonb(out.append(": "));
    }
    out += '}';
  } else {
    out += std::to_string(integer());
  }
}

JsonDocument::JsonDocument(std::string_view text) {
  if (text.empty()) return;
  thread_local dom::parser parser;
  dom::element root;
  if (parser.parse_into_document(document_, text.data(), text.size()).get(root) != simdjson::SUCCESS) throw Malformed();
  root_ = JsonView(root);
}

}  // namespace glovebox::auditor
