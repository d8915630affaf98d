// What needs no server. The end-to-end tests drive the rest against a real one.
#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <set>

#include "store/group_commit.h"
#include "store/table.h"
#include "store/url.h"

namespace glovebox::store {
namespace {

using namespace std::string_literals;

TEST(Value, RefusesANulInsteadOfCuttingAtIt) {
  EXPECT_THROW(Value("a\0b"s), Failure);
  EXPECT_EQ(storable("a\0b\xff"s), "a\uFFFDb\uFFFD");
}

TEST(Value, SpellsTimesAsTheServerDoes) {
  EXPECT_EQ(Value::time(10'000'000).text(), "1970-01-01 00:00:10+00");
  EXPECT_EQ(Value::time(10'500'000).text(), "1970-01-01 00:00:10.5+00");
}

TEST(Array, KeepsTextAsText) {
  Array array;
  for (const Value& value : {Value("NULL"s), Value(), Value(R"(a",\})"s)}) array.add(value);
  EXPECT_EQ(Value(array).text(), R"({"NULL",NULL,"a\",\\}"})");
}

TEST(BinaryRows, SpellsARowAsCopyTakesIt) {
  const Table table{"t", {{"a", "integer"}, {"b", "text"}, {"c", "jsonb"}, {"d", "timestamptz"}}};
  BinaryRows rows(table);
  rows.add({std::int64_t{-2}, Cell()}, {"{}"s, std::int64_t{946'684'800'000'001}});
  EXPECT_EQ(rows.bytes(),
            "\0\4"
            "\0\0\0\4\xff\xff\xff\xfe"
            "\xff\xff\xff\xff"
            "\0\0\0\3\1{}"
            "\0\0\0\x08\0\0\0\0\0\0\0\1"s);
}

TEST(BinaryRows, CopiesRowsWithOtherFirstCells) {
  const Table table{"t", {{"a", "bigint"}, {"b", "text"}}};
  BinaryRows model(table);
  BinaryRows expected(table);
  for (const Cell& text : {Cell("one"s), Cell(), Cell("three"s)}) {
    model.add({std::int64_t{0}, text});
    expected.add({std::int64_t{7}, text});
  }
  BinaryRows copied(table);
  copied.add_like(model, {std::int64_t{7}});
  EXPECT_EQ(copied.size(), 3U);
  EXPECT_EQ(copied.bytes(), expected.bytes());
}

TEST(BinaryRows, ARowThatDoesNotFitLeavesNoTrace) {
  const Table table{"t", {{"a", "text"}, {"b", "integer"}}};
  BinaryRows rows(table);
  EXPECT_THROW(rows.add({"x"s, std::int64_t{1} << 31}), Misfit);
  EXPECT_THROW(rows.add({"x"s, "1"s}), Misfit);
  EXPECT_THROW(rows.add({true, Cell()}), Misfit);
  EXPECT_THROW(rows.add({"x"s}), Misfit);
  EXPECT_EQ(rows.size(), 0U);
  EXPECT_EQ(rows.bytes(), "");
}

TEST(Url, AMalformedOneIsNotQuoted) {
  EXPECT_EQ(parse_url("postgresql://u:hush@[").error().message.find("hush"), std::string::npos);
}

TEST(Url, KeepsOddPasswordsAndTheUsersOwnTimeout) {
  const auto settings =
      or_throw(parse_url(or_throw(connection_options("postgresql://u:a%27%5C%20b@h/d?connect_timeout=9"))));
  EXPECT_EQ(settings.at("password"), "a'\\ b");
  EXPECT_EQ(settings.at("connect_timeout"), "9");
}

TEST(GroupCommit, CommitsEachItemOnceAndABadOneFailsAlone) {
  constexpr int kBad = 3;
  std::multiset<int> committed;
  std::atomic<bool> shared_with_bad = false;
  GroupCommit<int> group([&](std::span<int* const> items) {
    std::this_thread::yield();
    if (std::ranges::any_of(items, [](const int* item) { return *item == kBad; })) {
      if (items.size() > 1) shared_with_bad = true;
      throw Failure("refused");
    }
    for (const int* item : items) committed.insert(*item);
  });

  while (!shared_with_bad) {
    committed.clear();
    std::vector<std::future<void>> callers(8);
    for (int i = 0; i < 8; ++i) {
      callers[i] = std::async(std::launch::async, [&group, item = i]() mutable { group.submit(item); });
    }
    EXPECT_THROW(callers[kBad].get(), Failure);
    for (auto& caller : callers) {
      if (caller.valid()) caller.get();
    }
    ASSERT_EQ(committed, (std::multiset{0, 1, 2, 4, 5, 6, 7}));
  }
}

}  // namespace
}  // namespace glovebox::store
