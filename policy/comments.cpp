#include "policy/comments.h"

#include <algorithm>
#include <cstddef>

namespace glovebox::policy {
namespace {

constexpr auto kNowhere = std::string_view::npos;

// What starts at some offset: a comment, or a piece that holds none.
struct Token {
  std::size_t end;
  bool comment = false;
};

bool is_one_of(char c, std::string_view set) { return set.find(c) != kNowhere; }

// Just past the first `close` from `at` that no backslash escapes, or at the first of `stops`.
std::size_t past(std::string_view code, std::size_t at, std::string_view close, std::string_view stops = "") {
  for (; at < code.size() && !is_one_of(code[at], stops); at += code[at] == '\\' ? 2 : 1) {
    if (code.substr(at).starts_with(close)) return at + close.size();
  }
  return at;
}

Token python_token(std::string_view code, std::size_t at) {
  const std::string_view rest = code.substr(at);
  if (rest[0] == '#') return {code.find_first_of("\r\n", at), true};
  if (rest.starts_with("'''") || rest.starts_with(R"(""")")) return {past(code, at + 3, rest.substr(0, 3))};
  if (is_one_of(rest[0], "'\"")) return {past(code, at + 1, rest.substr(0, 1), "\n")};
  return {at + 1};
}

Token bash_token(std::string_view code, std::size_t at) {
  const std::string_view rest = code.substr(at);
  if (rest[0] == '#' && (at == 0 || is_one_of(code[at - 1], " \t\n;&|("))) return {code.find('\n', at), true};
  // An escaped blank does not end a word, so a `#` after it starts no comment.
  if (rest[0] == '\\') return {at + (rest.size() > 2 && rest[2] == '#' ? 3 : 2)};
  if (rest.starts_with("${")) return {past(code, at + 2, "}")};
  if (rest.starts_with("$'")) return {past(code, at + 2, "'")};
  if (is_one_of(rest[0], "\"`")) return {past(code, at + 1, rest.substr(0, 1))};
  if (rest[0] == '\'') return {std::min(code.find('\'', at + 1), code.size()) + 1};
  return {at + 1};
}

// A slash starts a regular expression where no value has just ended.
bool starts_regex(std::string_view code, std::size_t at) {
  const std::size_t before = code.substr(0, at).find_last_not_of(" \t\r\n");
  return before == kNowhere || is_one_of(code[before], "(,=:[!&|?{;>") ||
         code.substr(0, before + 1).ends_with("return");
}

std::size_t past_regex(std::string_view code, std::size_t at) {
  while (at < code.size() && !is_one_of(code[at], "/\n")) {
    at = code[at] == '[' ? past(code, at + 1, "]", "\n") : at + (code[at] == '\\' ? 2 : 1);
  }
  return at + 1;
}

Token javascript_token(std::string_view code, std::size_t at) {
  const std::string_view rest = code.substr(at);
  if (rest.starts_with("//")) {
    const std::size_t end = std::min(rest.find_first_of("\r\n"), rest.size());
    const std::string_view line = rest.substr(0, end);
    // U+2028 and U+2029 end a comment too, so a line that holds one is left to be read.
    return {at + end, line.find("\u2028") == kNowhere && line.find("\u2029") == kNowhere};
  }
  if (rest.starts_with("/*")) {
    const std::size_t close = code.find("*/", at + 2);
    return close == kNowhere ? Token{code.size()} : Token{close + 2, true};
  }
  if (rest[0] == '/' && starts_regex(code, at)) return {past_regex(code, at + 1)};
  if (rest[0] == '`') return {past(code, at + 1, "`")};
  if (is_one_of(rest[0], "'\"")) return {past(code, at + 1, rest.substr(0, 1), "\n")};
  return {at + (rest[0] == '\\' ? 2 : 1)};
}

auto tokeniser_of(std::string_view language) -> Token (*)(std::string_view, std::size_t) {
  if (language == "python") return python_token;
  if (language == "bash") return bash_token;
  if (language == "javascript") return javascript_token;
  return nullptr;
}

}  // namespace

std::string blank_comments(std::string_view language, std::string_view code) {
  std::string bare(code);
  const auto next = tokeniser_of(language);
  if (next == nullptr) return bare;
  for (std::size_t at = 0; at < code.size();) {
    const Token token = next(code, at);
    for (const std::size_t end = std::min(token.end, code.size()); at < end; ++at) {
      if (token.comment && bare[at] != '\n') bare[at] = ' ';
    }
  }
  return bare;
}

}  // namespace glovebox::policy
