// What can be known of a value without running the program.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "policy/reading/syntax.h"
#include "policy/rules.h"

namespace glovebox::policy::reading {

struct Value {
  // If not `exact`: what is known of the text, with a placeholder for each unknown part and a line for each
  // alternative or item.
  std::string text;
  bool exact = false;
  bool number = false;
  bool record = false;    // a dictionary or an object
  bool computed = false;  // a member or module that was chosen by an unknown name
  std::string name;       // how it is reached: `os.system`, or `socket.socket().send`
  Traits traits;
  const Node* function = nullptr;  // where the program itself defines it
  std::shared_ptr<const std::vector<Value>> items;

  // A module, or something in one, and not the result of a call.
  [[nodiscard]] bool is_path() const { return !name.empty() && name.front() != '.' && name.find('(') == name.npos; }
};

Value constant(std::string text, Traits traits = {});
Value list_of(std::vector<Value> items);
// Widens `value` to stand for `other` too. True if that taught it something.
bool merge(Value& value, const Value& other);
Traits traits_of(std::span<const Value> values);
std::string lines_of(std::span<const Value> values);

// Whether `word` is in a list of words with single spaces between them.
bool among(std::string_view word, std::string_view list);
std::string_view base_name(std::string_view path);
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

}  // namespace glovebox::policy::reading
