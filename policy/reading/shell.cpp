// Walks Bash: words, variables, pipelines and redirections. A statement's value is what it prints.
#include <algorithm>
#include <utility>

#include "policy/reading/decoding.h"
#include "policy/reading/reader.h"

namespace glovebox::policy::reading {
namespace {

// Outside quotes a backslash hides any character, and inside double quotes only a few.
std::string without_backslashes(std::string_view text, bool quoted) {
  std::string out;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool escapes = text[i] == '\\' && i + 1 < text.size() &&
                         (!quoted || std::string_view("$`\"\\\n").find(text[i + 1]) != std::string_view::npos);
    if (escapes && text[++i] == '\n') continue;
    out += text[i];
  }
  return out;
}

std::string_view inside(std::string_view text, std::size_t opening) {
  return text.size() > opening ? text.substr(opening, text.size() - opening - 1) : std::string_view();
}

// Whether a word has an expansion outside quotes.
bool splits(const Node& word) {
  if (among(word.type, "concatenation command_name")) return std::ranges::any_of(word.children, splits);
  return among(word.type, "simple_expansion expansion command_substitution");
}

class ShellWalker {
 public:
  ShellWalker(Reader& reader, Traits traits)
      : reader_(reader), variables_(reader.variables(Language::kBash)), script_traits_(traits) {}

  Value walk(const Node& node, const Value& input = {}) {
    return reader_.visit(node, [&] { return dispatch(node, input); });
  }

 private:
  struct Redirections {
    Value input;
    std::vector<Value> outputs;
    Traits traits;
    const Node* piped_to = nullptr;
  };

  Value dispatch(const Node& node, const Value& input) {
    const std::string_view type = node.type;
    if (among(type, "word number")) return constant(without_backslashes(node.text, false));
    if (type == "raw_string") return constant(std::string(inside(node.text, 1)));
    if (type == "ansi_c_string") return escaped_string(node);
    if (among(type, "string heredoc_body")) return quoted(node);
    if (among(type, "concatenation command_name")) return concatenation(node);
    if (among(type, "simple_expansion expansion")) return expansion(node);
    if (among(type, "command redirected_statement")) return redirected(node, input);
    if (type == "pipeline") return pipeline(node, input);
    if (type == "variable_assignment") return assign(node["name"].text, word(node["value"]));
    if (type == "function_definition") return define(node);
    if (among(type, "for_statement while_statement c_style_for_statement")) return loop(node, input);
    if (type == "array") return list_of(words_of(node, ""));
    if (type == "unset_command") reader_.observe("$unset", node.text, {});
    return sequence(node, input);
  }

  Value sequence(const Node& node, const Value& input) {
    Value output = constant("");
    for (const Node& child : node.children) {
      if (child.type == "&" && &child != node.children.data()) in_background(*(&child - 1));
      if (!child.named) continue;
      const Value part = walk(child, input);
      // Only a substitution or a pipe reads the text, and the whole script is neither.
      if (node.type != "program") reader_.append(output, part, child);
    }
    if (node.type == "arithmetic_expansion") return {.traits = output.traits};
    if (node.type == "process_substitution") output.name = "<()";
    return output;
  }

  Value escaped_string(const Node& node) {
    Unescaped string = unescape(inside(node.text, 2));
    return constant(std::move(string.text), string.disguised ? reader_.known().decoded : Traits());
  }

  Value quoted(const Node& node) {
    std::string_view rest = node.type == "string" ? inside(node.text, 1) : node.text;
    Value whole = constant("");
    for (const Node& child : node.children) {
      if (!child.named || child.type.ends_with("_content") || child.text.data() < rest.data()) continue;
      // The grammar counts the blanks before an expansion as part of it.
      const std::size_t blanks = std::min(child.text.find_first_not_of(" \t\n"), child.text.size());
      const auto offset = static_cast<std::size_t>(child.text.data() - rest.data());
      whole.text += without_backslashes(rest.substr(0, offset + blanks), true);
      reader_.append(whole, walk(child), child);
      rest.remove_prefix(std::min(rest.size(), offset + child.text.size()));
    }
    whole.text += without_backslashes(rest, true);
    return whole;
  }

  Value concatenation(const Node& node) {
    if (node.children.size() == 1) return walk(node.children.front());
    Value whole = constant("");
    for (const Node& child : node.children) {
      reader_.append(whole, child.named ? walk(child) : constant(std::string(child.text)), child);
    }
    if (whole.exact) whole.traits |= reader_.known().assembled;
    return whole;
  }

  Value expansion(const Node& node) {
    const Node& subject = node.first_named();
    const std::string name((subject.type == "subscript" ? subject["name"] : subject).text);
    if (name == "IFS") return constant(" ");
    if (name == "0") return {.text = "$0"};
    const auto found = variables_.find(name);
    Value value = found != variables_.end() ? found->second : reader_.variable_from_environment(name);
    if (node.children.size() > 3) value.exact = false;
    for (const Node& child : node.children) {
      if (child.named && &child != &subject) merge(value, walk(child));
    }
    return value;
  }

  Value word(const Node& node) {
    Value value = reader_.spelt(reader_.string(walk(node)), node);
    if (value.text.find("_U0") != std::string::npos) {
      value.traits |= reader_.traits_named_in(value.text);
      value.exact = false;
    }
    return value;
  }

  std::vector<Value> words_of(const Node& node, std::string_view field) {
    std::vector<Value> words;
    for (const Node& child : node.children) {
      if (child.named && child.field == field) words.push_back(word(child));
    }
    return words;
  }

  Value assign(std::string_view name, Value value) {
    reader_.observe("#assign", std::string(name).append("=").append(value.text), value.traits);
    Value& variable = variables_[std::string(name)];
    reader_.note_growth((value.traits & ~variable.traits).any());
    value.traits |= variable.traits;
    variable = std::move(value);
    return constant("");
  }

  Value define(const Node& node) {
    const std::string_view outer = std::exchange(function_, node["name"].text);
    Value output = walk(node["body"]);
    output.function = &node;
    reader_.note_growth(merge(variables_[std::string(function_).append("()")], output));
    function_ = outer;
    return constant("");
  }

  Value loop(const Node& node, const Value& input) {
    if (node.type == "for_statement") {
      assign(node["variable"].text, list_of(words_of(node, "value")));
      return walk(node["body"], input);
    }
    const Traits outer = reader_.context;
    const std::string_view condition = node["condition"].text;
    if (among(condition, "true :") && node.text.find("break") == std::string_view::npos) {
      reader_.context |= reader_.known().endless;
    }
    Value output = sequence(node, input);
    reader_.context = outer;
    return output;
  }

  Value pipeline(const Node& node, Value flowing) {
    for (const Node& child : node.children) {
      if (!child.named) continue;
      note_self_spawn(child);
      flowing = walk(child, flowing);
    }
    return flowing;
  }

  void in_background(const Node& statement) {
    note_self_spawn(statement);
    reader_.observe("#background", statement.text, {});
  }

  void note_self_spawn(const Node& statement) {
    if (!function_.empty() && statement.text == function_) reader_.observe("#self-spawn", "", {});
  }

  void collect(const Node& node, Redirections& found) {
    for (const Node& child : node.children) {
      if (child.type == "file_redirect") {
        collect_file(child, found);
      } else if (child.type == "herestring_redirect") {
        found.input = word(child.children.back());
      } else if (child.type == "heredoc_redirect") {
        collect(child, found);
      } else if (child.type == "heredoc_body") {
        found.input = reader_.string(walk(child));
      } else if (node.type == "heredoc_redirect" && (child.type == "pipeline" || child.field == "right")) {
        found.piped_to = &child;
      }
    }
  }

  void collect_file(const Node& node, Redirections& found) {
    const std::vector<Value> targets = words_of(node, "destination");
    if (targets.empty()) return;
    const Value& path = targets.front();
    if (node.text.find('<') < node.text.find('>')) {
      found.input =
          path.name == "<()" ? path : Value{.traits = reader_.observe("#read", path.text, path.traits).result};
    } else {
      found.outputs.push_back(path);
    }
    found.traits |= reader_.observe("#redirect", path.text, path.traits).is;
  }

  Value redirected(const Node& node, const Value& input) {
    Redirections found{.input = input};
    collect(node, found);
    const Traits outer = reader_.context;
    reader_.context |= found.traits;
    Value output = node.type == "command" ? command(node, found.input) : walk(node["body"], found.input);
    for (const Value& path : found.outputs) {
      reader_.observe("#write", path.text, path.traits | output.traits);
      reader_.save(path.text, output);
    }
    reader_.context = outer;
    return found.piped_to == nullptr ? output : walk(*found.piped_to, output);
  }

  Value command(const Node& node, const Value& input) {
    std::vector<Value> words;
    for (const Node& child : node.children) {
      if (child.field == "name" || child.field == "argument") {
        add_words(child, words);
      } else if (child.named && !child.type.ends_with("_redirect")) {
        walk(child);
      }
    }
    if (words.empty()) return {};
    words.front().traits |= script_traits_;
    if (among(words.front().text, "read mapfile readarray")) {
      for (const Value& name : std::span(words).subspan(1)) assign(name.text, {.traits = input.traits});
    }
    Value output = run_command(reader_, words, input);
    if (const auto function = variables_.find(words.front().text + "()"); function != variables_.end()) {
      merge(output, function->second);
      for (std::size_t i = 1; i < words.size(); ++i) {
        reader_.note_growth(merge(variables_[std::to_string(i)], words[i]));
        reader_.note_growth(merge(variables_["@"], words[i]));
      }
    }
    return output;
  }

  // The shell splits what an unquoted expansion gives.
  void add_words(const Node& node, std::vector<Value>& words) {
    Value value = word(node);
    if (!splits(node)) {
      words.push_back(std::move(value));
      return;
    }
    constexpr std::size_t kMaxSplitBytes = 16 << 10;
    for (const std::string_view part : split(value.text, value.text.size() > kMaxSplitBytes ? "" : " \t\n")) {
      words.push_back({.text = std::string(part), .exact = value.exact, .traits = value.traits});
    }
  }

  Reader& reader_;
  Variables& variables_;
  Traits script_traits_;
  std::string_view function_;  // the one being defined
};

}  // namespace

void walk_shell(Reader& reader, const Node& root, Traits traits) { ShellWalker(reader, traits).walk(root); }

}  // namespace glovebox::policy::reading
