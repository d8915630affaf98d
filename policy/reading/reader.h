// Reads one job. Each language's walker turns syntax into steps: a call, a command, a string, a redirection. The
// reader tries the rules on each step, and tells the walker which traits the result carries. Scripts are walked again
// until nothing new flows, so the order of definitions does not matter.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "core/request.h"
#include "policy/reading/value.h"

namespace glovebox::policy::reading {

struct Place {
  std::size_t file = 0;  // an input file's number, from 1; 0 for the code
  ByteRange range;
};

using Names = std::map<std::string, Place, std::less<>>;
using Variables = std::unordered_map<std::string, Value>;

struct Step {
  Traits is;
  Traits result;  // those of its inputs, and those of its own that flow
};

// The traits that reading itself gives or acts on.
struct KnownTraits {
  Traits assembled, decoded, endless, environment, evaluates, loads, reads, runs, saves;
};

class Reader {
 public:
  Reader();

  void read_job(Language language, std::string_view code, std::span<const InputFile> files);

  // The first place of each rule that matched, by its index.
  [[nodiscard]] std::map<std::size_t, Place> matches() const;
  [[nodiscard]] const Names& imports() const { return imports_; }
  [[nodiscard]] const Names& calls() const { return calls_; }
  [[nodiscard]] bool complete() const { return resolved_ && !cut_short_; }

  // The rest is for the walkers.

  // Walks into a node, within the limits, and makes it the place of what is found meanwhile.
  template <typename Walk>
  Value visit(const Node& node, const Walk& walk) {
    if (node.missing()) return {};
    if (depth_ >= kMaxDepth || budget_.spent()) return give_up();
    const Place outer = place_;
    if (layers_ == 1) place_.range = range_of(node);
    ++depth_;
    Value value = walk();
    --depth_;
    place_ = outer;
    return budget_.charge(value.text.size()) ? value : give_up();
  }

  // `subject` is a call's name, or has a mark in front: $command, @member or #step.
  Step observe(std::string_view subject, std::string_view text, Traits inputs);
  // Gives a value the traits that its text earns.
  Value string(Value value);
  Value variable_from_environment(const std::string& name);

  // Gives a value with no known text a placeholder, which carries its traits into any script built from it.
  Value spelt(Value value, const Node& node);
  // Adds `part` to the end of `whole`.
  void append(Value& whole, const Value& part, const Node& node);
  // The traits of the placeholders and the written files that `text` names.
  [[nodiscard]] Traits traits_named_in(std::string_view text) const;
  void save(std::string_view paths, const Value& content);

  // Code that the program hands to an interpreter, and a file that it runs.
  void evaluate(Language language, const Value& code);
  void execute(Language language, const Value& path);
  void read_script(Language language, const Value& code);

  void note_import(std::string_view module) { imports_.emplace(module, place_); }
  void note_call(std::string_view name) { calls_.emplace(name, place_); }
  [[nodiscard]] bool was_called(const std::string& name) const {
    return calls_.contains(name) || calls_.contains("." + name);
  }
  void note_unresolved() { resolved_ = false; }
  void note_growth(bool grew) { grew_ = grew_ || grew; }

  Variables& variables(Language language) { return variables_[language]; }
  [[nodiscard]] const CodeRules& rules() const { return rules_; }
  [[nodiscard]] const KnownTraits& known() const { return known_; }

  // Traits that every step has among its inputs for now, such as being in an endless loop.
  Traits context;
  // Those of what commands have printed, since a walker last cleared this.
  Traits printed;

 private:
  struct Parsed {
    Tree tree;
    bool open = false;  // being read, so a script that runs itself ends
  };

  void read_file(std::size_t number, Language language, std::string_view script);
  void walk(Language language, std::string_view script, Traits traits);
  [[nodiscard]] ByteRange range_of(const Node& node) const;
  Value give_up();

  const CodeRules& rules_;
  const KnownTraits known_;
  Budget budget_;

  std::map<std::pair<Language, std::string>, Parsed> scripts_;
  std::map<Language, Variables> variables_;
  std::map<const Node*, std::string> placeholders_;
  std::map<std::string, Value, std::less<>> named_;        // placeholders, and files by their base name
  std::map<std::string, Language, std::less<>> executed_;  // files by their base name

  std::string_view outermost_;
  Place place_;
  std::size_t depth_ = 0;
  std::size_t layers_ = 0;

  std::map<std::size_t, Place> matched_clauses_;
  Traits seen_;
  Names imports_;
  Names calls_;
  bool grew_ = false;
  bool resolved_ = true;
  bool cut_short_ = false;
};

// The walkers. `traits` are those of the script's text as a whole.
void walk_program(Reader& reader, Language language, const Node& root);
void walk_shell(Reader& reader, const Node& root, Traits traits);
// One command, split into words. Gives what it prints.
Value run_command(Reader& reader, std::span<const Value> words, const Value& input);
// By the name of an interpreter, or by a script's first line and its file's name.
Language language_of_interpreter(std::string_view command);
Language language_of_file(std::string_view path, std::string_view content);

}  // namespace glovebox::policy::reading
