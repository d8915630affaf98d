#include "policy/reading/value.h"

#include <utility>

namespace glovebox::policy::reading {
namespace {

// Traits still flow past this. It keeps a large table of data from being copied at each use.
constexpr std::size_t kMaxAlternativesBytes = 16 << 10;

}  // namespace

Value constant(std::string text, Traits traits) { return {.text = std::move(text), .exact = true, .traits = traits}; }

Value list_of(std::vector<Value> items) {
  Value list{.traits = traits_of(items)};
  for (Value& item : items) {
    item.items.reset();
    list.computed = list.computed || item.computed;
    if (item.text.empty() || list.text.size() > kMaxAlternativesBytes) continue;
    list.text.append(list.text.empty() ? "" : "\n").append(item.text);
  }
  list.items = std::make_shared<const std::vector<Value>>(std::move(items));
  return list;
}

bool merge(Value& value, const Value& other) {
  bool grew = (other.traits & ~value.traits).any();
  value.traits |= other.traits;
  value.computed = value.computed || other.computed;
  if (value.name.empty() && !other.name.empty()) {
    value.name = other.name;
    grew = true;
  }
  if (value.function == nullptr) value.function = other.function;
  if (value.text.empty() && !other.text.empty()) {
    value.text = other.text;
    value.items = other.items;
    value.exact = false;
    return true;
  }
  if (value.text == other.text) return grew;
  value.exact = false;
  if (value.text.size() + other.text.size() > kMaxAlternativesBytes) return grew;
  if (value.text.find(other.text) != std::string::npos) return grew;
  value.text.append("\n").append(other.text);
  if (value.items && other.items) {
    // Each list may be a command of its own.
    std::vector<Value> items = *value.items;
    items.push_back(constant(";"));
    items.insert(items.end(), other.items->begin(), other.items->end());
    value.items = std::make_shared<const std::vector<Value>>(std::move(items));
  }
  return true;
}

Traits traits_of(std::span<const Value> values) {
  Traits traits;
  for (const Value& value : values) traits |= value.traits;
  return traits;
}

std::string lines_of(std::span<const Value> values) {
  std::string text;
  for (const Value& value : values) text.append(&value == values.data() ? "" : "\n").append(value.text);
  return text;
}

bool among(std::string_view word, std::string_view list) {
  if (word.empty()) return false;
  for (std::size_t at = list.find(word); at != std::string_view::npos; at = list.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    if ((at == 0 || list[at - 1] == ' ') && (end == list.size() || list[end] == ' ')) return true;
  }
  return false;
}

std::string_view base_name(std::string_view path) { return path.substr(path.find_last_of("/\\") + 1); }

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> words;
  for (std::size_t at = text.find_first_not_of(separators); at != std::string_view::npos;) {
    const std::size_t end = text.find_first_of(separators, at);
    words.push_back(text.substr(at, end - at));
    at = text.find_first_not_of(separators, end);
  }
  return words;
}

}  // namespace glovebox::policy::reading
