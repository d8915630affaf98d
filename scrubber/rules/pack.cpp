// Every number is four bytes, lowest first. A string or a list is its length and then its members.
#include "scrubber/rules/rule.h"

namespace glovebox::scrubber {
namespace {

template <typename Archive, typename AnyRule>
void each_field(Archive& archive, AnyRule& rule) {
  const auto each = [&](auto&... fields) { (archive.field(fields), ...); };
  each(rule.id, rule.description, rule.kind, rule.keywords, rule.any_case, rule.pattern, rule.detector, rule.before,
       rule.random, rule.samples, rule.near_misses);
}

struct Writer {
  std::string bytes;

  template <typename Number>
  void field(const Number& number) {
    for (int shift = 0; shift < 32; shift += 8) bytes += static_cast<char>(static_cast<std::size_t>(number) >> shift);
  }
  void field(const std::string& text) {
    field(text.size());
    bytes += text;
  }
  void field(const Rule& rule) { each_field(*this, rule); }
  template <typename T>
  void field(const std::vector<T>& list) {
    field(list.size());
    for (const T& member : list) field(member);
  }
};

struct Reader {
  std::string_view rest;

  std::string_view take(std::size_t count) {
    if (count > rest.size()) throw Failure("the built-in scrubber rules are damaged");
    const std::string_view taken = rest.substr(0, count);
    rest.remove_prefix(count);
    return taken;
  }
  std::size_t number() {
    const std::string_view bytes = take(4);
    std::size_t value = 0;
    for (std::size_t i = 0; i < 4; ++i) value |= std::size_t{static_cast<unsigned char>(bytes[i])} << (8 * i);
    return value;
  }

  template <typename Number>
  void field(Number& value) {
    value = static_cast<Number>(number());
  }
  void field(std::string& text) { text = take(number()); }
  void field(Rule& rule) { each_field(*this, rule); }
  template <typename T>
  void field(std::vector<T>& list) {
    for (std::size_t left = number(); left > 0; --left) field(list.emplace_back());
  }
};

}  // namespace

std::string pack_rules(const std::vector<Rule>& rules) {
  Writer writer;
  writer.field(rules);
  return std::move(writer.bytes);
}

std::vector<Rule> unpack_rules(std::string_view packed) {
  std::vector<Rule> rules;
  Reader{packed}.field(rules);
  return rules;
}

}  // namespace glovebox::scrubber
