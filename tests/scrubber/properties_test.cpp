#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <nlohmann/json.hpp>

#include "scrubber/rules/stock.h"
#include "tests/scrubber/samples.h"

namespace glovebox::scrubber {
namespace {

std::size_t below(std::size_t limit) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::size_t>(0, limit));
}

template <typename List>
const auto& any_of(const List& list) {
  return list[below(list.size())];
}

std::string encoded_at_random(std::string text, std::size_t most_layers) {
  for (std::size_t left = below(most_layers + 1); left > 0; --left) text = any_of(encodings()).apply(text);
  return text;
}

// A secret, a near miss, or a scrap of the syntax that surrounds them.
std::string any_part() {
  static const std::vector<Rule> rules = stock_rules();
  static const std::vector<std::string> scraps = {"password=",
                                                  "\"token\": ",
                                                  "api_key: '",
                                                  "\"",
                                                  "'",
                                                  "\\",
                                                  "\\n",
                                                  "\\u00",
                                                  "%",
                                                  ",",
                                                  ":",
                                                  "]",
                                                  "://a:",
                                                  "@b",
                                                  "\n",
                                                  "\r\n",
                                                  "\x1b[1m",
                                                  "{base64:64}\n",
                                                  "{alnum:12}",
                                                  "{digit:8}",
                                                  "-----BEGIN PRIVATE KEY-----\n",
                                                  "-----END PRIVATE KEY-----",
                                                  kGithubMarker};
  Generator generator(static_cast<std::uint32_t>(below(1 << 30)));
  if (below(3) > 0) return generator.text(any_of(scraps));
  const Rule& rule = any_of(rules);
  return encoded_at_random(generator.text(any_of(below(4) > 0 ? rule.samples : rule.near_misses)), 2);
}

std::string any_text(const std::vector<std::string>& separators, std::size_t most_parts = 30) {
  std::string text;
  for (std::size_t left = below(most_parts); left > 0; --left) text += any_part() + any_of(separators);
  return text;
}

TEST(Properties, AnySplitGivesTheSameOutput) {
  EXPECT_TRUE(rc::check([] {
    const std::string text = any_text({"", "", " ", "\n"});
    RC_ASSERT(scrub_in_pieces(text, {1 + below(3), 1 + below(40), 1 + below(400)}) == scrub(text));
  }));
}

TEST(Properties, ScrubbingTwiceChangesNothing) {
  EXPECT_TRUE(rc::check([] {
    const std::string text = any_text({"", " ", "\n"});
    RC_LOG() << text;
    const std::string once = scrub(text);
    RC_ASSERT(scrub(once) == once);
  }));
}

TEST(Properties, JsonStaysJson) {
  EXPECT_TRUE(rc::check([] {
    const auto any_string = [] { return any_text({"", "", " "}, 6); };
    nlohmann::json document = {{"password", any_string()}, {"token", below(1 << 30)}};
    for (int i = 0; i < 4; ++i) document[any_string()] = {any_string(), below(1 << 30), any_string(), nullptr};
    if (below(2) == 0) document = {{"inner", document.dump()}};
    const std::string text = document.dump(static_cast<int>(below(3)) - 1);
    RC_LOG() << text << "\n" << scrub(text);
    RC_ASSERT(nlohmann::json::accept(scrub(text)));
  }));
}

TEST(Properties, APlantedTokenIsFoundAmongAnyNeighbours) {
  EXPECT_TRUE(rc::check([] {
    const std::string token = Generator(static_cast<std::uint32_t>(below(1 << 30))).github_token();
    const std::string planted = encoded_at_random(token, 3);
    const std::string out = scrub(any_text({" ", "\n"}) + planted + " " + any_text({" ", "\n"}));
    RC_ASSERT(out.find(planted) == std::string::npos);
  }));
}

}  // namespace
}  // namespace glovebox::scrubber
