#include "policy/reading/syntax.h"

#include <pthread.h>
#include <tree_sitter/api.h>
#include <tree_sitter/parser.h>

#include <algorithm>
#include <array>
#include <future>
#include <memory>
#include <string>

#include "core/error.h"
#include "core/text.h"

extern "C" {
const TSLanguage* tree_sitter_bash();
const TSLanguage* tree_sitter_javascript();
const TSLanguage* tree_sitter_python();
}

namespace glovebox::policy::reading {
namespace {

const Node kNoNode{};
thread_local bool scanner_overflowed = false;

// The scanners write a few bytes past the runtime's buffer when here-documents or indents fill it.
template <const TSLanguage* (*kGrammar)()>
const TSLanguage* guarded() {
  static const TSLanguage language = [] {
    TSLanguage copy = *kGrammar();
    copy.external_scanner.serialize = [](void* scanner, char* out) {
      std::array<char, 2 * TREE_SITTER_SERIALIZATION_BUFFER_SIZE> roomy;
      const unsigned size = kGrammar()->external_scanner.serialize(scanner, roomy.data());
      if (size > TREE_SITTER_SERIALIZATION_BUFFER_SIZE) {
        scanner_overflowed = true;
        return 0U;
      }
      std::copy_n(roomy.begin(), size, out);
      return size;
    };
    return copy;
  }();
  return &language;
}

const TSLanguage* grammar_of(Language language) {
  if (language == Language::kPython) return guarded<tree_sitter_python>();
  return language == Language::kBash ? guarded<tree_sitter_bash>() : guarded<tree_sitter_javascript>();
}

// The same length, without the bytes on which a grammar and its interpreter disagree. Bash's scanner also looks
// characters up in tables made for bytes.
std::string for_parser(Language language, std::string_view script) {
  std::string text(script);
  const bool ascii_only = language == Language::kBash || !is_utf8(script);
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\0') text[i] = ' ';
    if (text[i] == '\r' && text[i + 1] != '\n' && language != Language::kBash) text[i] = '\n';
    if (ascii_only && static_cast<unsigned char>(text[i]) >= 0x80) text[i] = 'x';
  }
  for (std::size_t i = 0; language == Language::kBash && i + 1 < text.size(); ++i) {
    // The grammar lacks `<>`, and takes `\ #` for the start of a comment.
    if (text[i] == '<' && text[i + 1] == '>') text[i + 1] = ' ';
    if (text[i] != '\\') continue;
    ++i;
    if ((text[i] == ' ' || text[i] == '\t') && text[i + 1] == '#') text[i] = 'x';
  }
  // Bash's grammar wants its last command ended.
  return text + '\n';
}

class Copier {
 public:
  Copier(TSNode root, std::string_view script, std::chrono::nanoseconds deadline)
      : cursor_(ts_tree_cursor_new(root)), script_(script), deadline_(deadline) {}
  Copier(const Copier&) = delete;
  Copier& operator=(const Copier&) = delete;
  ~Copier() { ts_tree_cursor_delete(&cursor_); }

  Tree copy() {
    Node root = copy_node(0);
    return {.root = std::move(root), .cut_short = too_deep_ || late_};
  }

 private:
  Node copy_node(std::size_t depth) {
    const TSNode source = ts_tree_cursor_current_node(&cursor_);
    const char* field = ts_tree_cursor_current_field_name(&cursor_);
    const std::size_t begin = std::min<std::size_t>(ts_node_start_byte(source), script_.size());
    Node node{.type = ts_node_type(source),
              .field = field == nullptr ? "" : field,
              .text = script_.substr(begin, ts_node_end_byte(source) - begin),
              .named = ts_node_is_named(source)};
    if (++count_ % 4096 == 0 && thread_time() > deadline_) late_ = true;
    if (depth == kMaxDepth) too_deep_ = true;
    if (depth < kMaxDepth && !late_ && ts_tree_cursor_goto_first_child(&cursor_)) copy_children(node, depth);
    return node;
  }

  void copy_children(Node& node, std::size_t depth) {
    const bool chains = node.type == "binary_operator" || node.type == "binary_expression" ||
                        node.type == "boolean_operator" || node.type == "list";
    std::size_t links = 0;
    while (chains && ts_node_type(ts_tree_cursor_current_node(&cursor_)) == node.type &&
           ts_tree_cursor_goto_first_child(&cursor_)) {
      ++links;
    }
    while (true) {
      Node child = copy_node(depth + 1);
      if (child.type != "comment") node.children.push_back(std::move(child));
      while (late_ || !ts_tree_cursor_goto_next_sibling(&cursor_)) {
        ts_tree_cursor_goto_parent(&cursor_);
        if (links-- == 0) return;
      }
    }
  }

  TSTreeCursor cursor_;
  std::string_view script_;
  std::chrono::nanoseconds deadline_;
  std::size_t count_ = 0;
  bool too_deep_ = false;
  bool late_ = false;
};

Tree parse_here(Language language, std::string_view script, std::chrono::nanoseconds allowed) {
  const std::chrono::nanoseconds deadline = thread_time() + allowed;
  const std::unique_ptr<TSParser, decltype(&ts_parser_delete)> parser(ts_parser_new(), ts_parser_delete);
  if (!ts_parser_set_language(parser.get(), grammar_of(language))) throw Failure("tree-sitter refuses a grammar");
  // The runtime's timeout counts waiting too, so it only brings control back here, and parsing resumes.
  ts_parser_set_timeout_micros(parser.get(), 20'000);

  const std::string text = for_parser(language, script);
  scanner_overflowed = false;
  std::unique_ptr<TSTree, decltype(&ts_tree_delete)> parsed(nullptr, ts_tree_delete);
  while (!parsed) {
    if (thread_time() > deadline) return {.cut_short = true};
    parsed.reset(ts_parser_parse_string(parser.get(), nullptr, text.data(), static_cast<std::uint32_t>(text.size())));
  }
  const TSNode root = ts_tree_root_node(parsed.get());
  Tree tree = Copier(root, script, deadline).copy();
  tree.has_errors = ts_node_has_error(root);
  tree.cut_short = tree.cut_short || scanner_overflowed;
  return tree;
}

// The runtime recurses as deep as the script nests, which only the script's size bounds.
Tree parse_on_large_stack(Language language, std::string_view script, Budget& budget) {
  constexpr std::size_t kStackPerByte = 256;
  std::chrono::nanoseconds spent{};
  std::packaged_task<Tree()> task([&, allowed = budget.time_left()] {
    Tree tree = parse_here(language, script, allowed);
    spent = thread_time();
    return tree;
  });
  std::future<Tree> result = task.get_future();
  const auto run = [](void* argument) -> void* {
    (*static_cast<std::packaged_task<Tree()>*>(argument))();
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, (4 << 20) + script.size() * kStackPerByte);
  pthread_t thread{};
  const int error = pthread_create(&thread, &attributes, run, &task);
  pthread_attr_destroy(&attributes);
  if (error != 0) return {.cut_short = true};
  pthread_join(thread, nullptr);
  budget.charge_time(spent);
  return result.get();
}

}  // namespace

Language language_named(std::string_view normalised_name) {
  if (normalised_name == "python") return Language::kPython;
  if (normalised_name == "bash") return Language::kBash;
  return normalised_name == "javascript" ? Language::kJavaScript : Language::kOther;
}

const Node& Node::operator[](std::string_view field_name) const {
  const auto found = std::ranges::find(children, field_name, &Node::field);
  return found == children.end() ? kNoNode : *found;
}

const Node& Node::first_named() const {
  const auto found = std::ranges::find(children, true, &Node::named);
  return found == children.end() ? kNoNode : *found;
}

bool Node::contains(std::string_view wanted_type) const {
  return type == wanted_type ||
         std::ranges::any_of(children, [&](const Node& child) { return child.contains(wanted_type); });
}

Tree parse(Language language, std::string_view script, Budget& budget) {
  constexpr std::size_t kSmallScriptBytes = 16 << 10;
  if (script.size() > kMaxScriptBytes) return {.cut_short = true};
  if (script.size() > kSmallScriptBytes) return parse_on_large_stack(language, script, budget);
  return parse_here(language, script, budget.time_left());
}

}  // namespace glovebox::policy::reading
