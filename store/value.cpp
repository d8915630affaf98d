#include "store/value.h"

#include <algorithm>

#include "core/clock.h"
#include "core/encoding.h"
#include "core/error.h"
#include "core/text.h"

namespace glovebox::store {

Value::Value(std::string text) {
  if (text.find('\0') != std::string::npos) throw Failure("a text parameter holds a NUL byte");
  text_ = std::move(text);
}

Value Value::bytes(std::string_view bytes) {
  Value value;
  append_hex(value.text_.emplace("\\x"), bytes);
  return value;
}

// Spelled as the server spells it in UTC, so that what is read back can be compared as text.
Value Value::time(std::int64_t time_us) {
  std::string text = rfc3339(time_us);
  text[text.find('T')] = ' ';
  text.erase(text.find_last_not_of("0Z") + 1);
  if (text.ends_with('.')) text.pop_back();
  return {text + "+00"};
}

std::string storable(std::string_view bytes) {
  std::string text(bytes);
  std::ranges::replace(text, '\0', '\xFF');
  return repair_utf8(text);
}

void Array::add(const Value& value) {
  if (!elements_.empty()) elements_ += ',';
  if (!value.text()) {
    elements_ += "NULL";
    return;
  }
  elements_ += '"';
  std::string_view rest = *value.text();
  while (true) {
    const auto special = std::ranges::find_if(rest, [](char c) { return c == '"' || c == '\\'; });
    elements_.append(rest.begin(), special);
    if (special == rest.end()) break;
    elements_ += '\\';
    elements_ += *special;
    rest = {special + 1, rest.end()};
  }
  elements_ += '"';
}

Array::operator Value() const { return {"{" + elements_ + "}"}; }

}  // namespace glovebox::store
