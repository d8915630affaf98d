#include "pipeline/budget.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <random>

#include "pipeline/media_type.h"
#include "scrubber/scrubber.h"

namespace glovebox::pipeline {
namespace {

using namespace std::string_literals;

Excerpt excerpt_of(std::string_view text, std::size_t capacity, std::size_t piece) {
  static const scrubber::Scrubber scrubber;
  Excerpt excerpt(capacity);
  for (std::size_t at = 0; at < text.size(); at += piece) excerpt.append(scrubber.scrub(text.substr(at, piece)));
  return excerpt;
}

TEST(Excerpt, KeepsAllThatFits) { EXPECT_EQ(excerpt_of("0123456789", 10, 3).text(10).bytes(), "0123456789"); }

TEST(Excerpt, KeepsTheHeadAndTailAndCountsTheRest) {
  const std::string text = "head" + std::string(992, '.') + "tail";
  for (const std::size_t piece : {1, 7, 1000}) {
    EXPECT_EQ(excerpt_of(text, 36, piece).text(36).bytes(), "head.\n[... 990 bytes cut ...]\n.tail");
  }
}

TEST(Fit, NeverTakesMoreThanItsRoomInRealJson) {
  std::mt19937 random(1);
  for (int i = 0; i < 300; ++i) {
    std::string text(random() % 2000, '\0');
    for (char& c : text) c = "\x01\n\"a\xff \x7f\b"[random() % (1 + i % 8)];
    const std::size_t room = random() % 3000;
    const Fitted fitted = fit(excerpt_of(text, 1500, 100), room);
    const std::size_t size = nlohmann::json(repair_utf8(fitted.text.bytes())).dump().size() - 2;
    ASSERT_EQ(json_size(fitted.text.bytes()), size);
    ASSERT_LE(size, room);
    ASSERT_EQ(fitted.truncated, fitted.text.bytes() != text);
  }
}

TEST(MediaType, FollowsTheContentBeforeTheName) {
  EXPECT_EQ(media_type("a.txt", "\x89PNG\r\n\x1A\n"), "image/png");
  EXPECT_EQ(media_type("a.png", "words"), "text/plain");
  EXPECT_EQ(media_type("A.CSV", "a,b"), "text/csv");
  EXPECT_EQ(media_type("a.csv", "\0\1"s), "application/octet-stream");
  EXPECT_THAT(std::string(media_type("a.xlsx", "PK\x03\x04")), testing::EndsWith("spreadsheetml.sheet"));
}

}  // namespace
}  // namespace glovebox::pipeline
