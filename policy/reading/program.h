// Walks Python and JavaScript, whose grammars differ mostly in what they call the same things.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "policy/reading/reader.h"

namespace glovebox::policy::reading {

struct Call {
  const Node& node;
  Value callee;
  Value receiver;
  std::vector<Value> arguments;
  std::vector<std::pair<std::string_view, Value>> keywords;

  // The last part of the callee's name.
  [[nodiscard]] std::string_view method() const {
    return std::string_view(callee.name).substr(callee.name.rfind('.') + 1);
  }
  // An unknown value if there is none.
  [[nodiscard]] const Value& argument(std::size_t index) const;
};

// The result of a call that only builds or decodes text, if this is one.
std::optional<Value> fold(Reader& reader, const Call& call);
// Fills each `%s` or `{}` of a template.
Value formatted(Reader& reader, const Value& pattern, char opening, const Call& call);

class ProgramWalker {
 public:
  ProgramWalker(Reader& reader, Language language);

  Value walk(const Node& node);

 private:
  // program.cpp: expressions and statements.
  Value any_of_children(const Node& node);
  Value statements(const Node& node);
  Value string_literal(const Node& node);
  Value joined_strings(const Node& node);
  Value number(const Node& node);
  Value list(const Node& node);
  Value record(const Node& node);
  Value operators(const Node& node);
  void apply(Value& left, std::string_view sign, const Value& right, const Node& node);
  Value comprehension(const Node& node);
  Value for_each(const Node& node);
  Value loop(const Node& node);
  Value exec_statement(const Node& node);

  // names.cpp: variables, members and imports.
  Value identifier(const Node& node);
  Value attribute(const Node& node);
  Value subscript(const Node& node);
  Value member(const Value& object, const Value& key);
  Value named(std::string name, Traits traits);
  Value look_up(const std::string& name);
  Value assignment(const Node& node);
  Value alias(const Node& node);
  Value import_statement(const Node& node);
  void import_bindings(const Node& node, const Value& module);
  Value import_module(const Value& name);
  void bind(const Node& target, const Value& value, bool declares);
  void store(const std::string& name, Value value, bool declares);
  void taint(const Node& target, const Value& value);
  Value* find(const std::string& name);

  // calls.cpp: functions and calls.
  Value function(const Node& node);
  Value class_definition(const Node& node);
  Value return_statement(const Node& node);
  Value call(const Node& node);
  void read_arguments(const Node& list, Call& call, std::vector<const Node*>& callbacks);
  Value invoke(const Call& call);
  std::optional<Value> reflect(const Call& call);
  void act(const Call& call, const Step& step);
  void start_program(const Call& call);
  Value enter(const Node& function, const Call& call);
  void note_callee(const Value& callee);
  void note_escape(const Value& value);

  // A variable's key among all of the job's. No scope is the outermost.
  static std::string key_of(const Node* scope, std::string_view name);

  Reader& reader_;
  const Language language_;
  Variables& variables_;
  std::vector<const Node*> scopes_;  // the functions around what is being read
  std::vector<std::string> star_imports_;
  bool has_read_function_ = false;  // whose body may use a name that is bound further down
  bool unrolling_ = false;
};

}  // namespace glovebox::policy::reading
