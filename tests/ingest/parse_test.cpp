#include "ingest/parse.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "core/message.h"
#include "ingest/normalise.h"

namespace glovebox::ingest {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;

std::string with(std::string_view fields) {
  return fmt::format(R"({{"id":"i","agent_id":"a","code":"x",{}}})", fields);
}

std::string cause(std::string_view message) {
  const Parsed parsed = parse_request(message);
  return parsed.request ? "accepted" : parsed.request.error().message;
}

std::string content(std::string_view fields) {
  return canonical_content(or_throw(parse_request(with(fields)).request));
}

TEST(Parse, ADeadlineIsAMomentWithItsOffset) {
  const auto deadline = [](std::string_view text) {
    return parse_request(with(fmt::format(R"("deadline":"{}")", text))).request.value_or(Request()).deadline_us;
  };
  for (const char* same :
       {"2030-01-02T03:04:05.5Z", "2030-01-02 04:34:05.500000999+01:30", "2030-01-01t22:04:05.50-05:00"}) {
    EXPECT_EQ(deadline(same), 1'893'553'445'500'000) << same;
  }
  for (const char* wrong : {"2030-01-02T03:04:05", "2030-02-30T03:04:05Z", "2030-01-02T24:00:00Z", "2030-01-02", "",
                            "2030-01-02T03:04:05.Z", "0001-01-01T00:00:00Z", "9999-12-31T23:59:59-01:00", "soon"}) {
    EXPECT_EQ(deadline(wrong), std::nullopt) << wrong;
  }
  EXPECT_THAT(cause(with(R"("deadline":1893553445)")), HasSubstr("\"deadline\" must be a time"));
  EXPECT_EQ(content(R"("deadline":"2030-01-02T03:04:05Z")"), content(R"("retry":true)"));
  EXPECT_NE(content(R"("retry":false)"), content(R"("retry":true)"));
}

TEST(Parse, ACancellationIsNothingElse) {
  const Parsed parsed = parse_request(cancel_message({"a", "i"}));
  EXPECT_TRUE(parsed.cancels && parsed.request);
  EXPECT_EQ(parsed.key, (RequestKey{"a", "i"}));
  EXPECT_THAT(cause(with(R"("cancel":true)")), HasSubstr("\"code\" is not a known field"));
  EXPECT_THAT(cause(R"({"id":"i","agent_id":"a","cancel":false})"), HasSubstr("must be true"));
}

TEST(Parse, OnlyAWellFormedTraceparentIsCarried) {
  const std::string ids = "-" + std::string(32, 'a') + "-" + std::string(16, '1') + "-01";
  EXPECT_EQ(parse_traceparent("00" + ids), "00" + ids);
  EXPECT_EQ(parse_traceparent("01" + ids + "-more"), "00" + ids);
  for (const std::string& wrong : {"00" + ids + "-more", "ff" + ids, "0A" + ids, "01" + ids + "x", ids, ""s,
                                   "00-" + std::string(32, '0') + ids.substr(33)}) {
    EXPECT_EQ(parse_traceparent(wrong), "") << wrong;
  }
}

TEST(Parse, ReadsEveryField) {
  const Request request = or_throw(parse_request("\xEF\xBB\xBF" + with(R"("user_id":"u","language":"JS","stdin":"a\r\n",
      "files":[{"path":"./d//f","content":"AP8=","encoding":"base64"}],"profile":"p","secrets":["S"],"task":"t",
      "labels":{"k":"v","gone":null},"limits":{"wall_ms":5e3,"cpu_ms":null})"))
                                       .request);
  EXPECT_EQ(request.key, (RequestKey{"a", "i"}));
  EXPECT_EQ(request.user_id + request.language + request.stdin_text + request.profile + request.task,
            "ujavascripta\r\npt");
  EXPECT_EQ(request.files.at(0).path + request.files.at(0).content, "d/f\0\xff"s);
  EXPECT_EQ(request.secrets, std::vector{"S"s});
  EXPECT_EQ(request.labels, (std::map<std::string, std::string>{{"k", "v"}}));
  EXPECT_EQ(request.limits, (std::map<Limit, std::int64_t>{{Limit::kWall, 5000}}));
}

TEST(Parse, NamesEachFaultAndStillFindsTheIds) {
  const std::pair<std::string, const char*> cases[] = {
      {R"("extra":null)", R"("extra" is not a known field)"},
      {R"("limits":{"wall":1})", R"("limits.wall" is not a known field)"},
      {R"("limits":{"inodes":1})", R"("limits.inodes" is not a known field)"},
      {R"("labels":{"k":"1","k":"2"})", R"("k" is repeated)"},
      {R"("stdin":7)", R"("stdin" must be a JSON string, not a JSON number)"},
      {R"("limits":{"wall_ms":0})", "zero never means unlimited"},
      {R"("limits":{"wall_ms":1.5})", "whole number"},
      {R"("limits":{"wall_ms":"5"})", "whole number"},
      {R"("limits":{"wall_ms":18446744073709551615})", "whole number"},
      {R"("files":["a"])", "must be an object"},
      {R"("files":[{"path":"a"}])", R"("files[0].content" is required)"},
      {R"("files":[{"path":"/etc/a","content":""}])", "is absolute"},
      {R"("files":[{"path":"a/../../b","content":""}])", "must stay inside"},
      {R"("files":[{"path":"a\u0000b","content":""}])", "NUL"},
      {R"("files":[{"path":"a","content":""},{"path":"./a","content":""}])", "same path"},
      {R"("files":[{"path":"a/b","content":""},{"path":"a.b","content":""},{"path":"a","content":""}])", "as a folder"},
      {R"("files":[{"path":"a","content":"!","encoding":"base64"}])", "not valid base64"},
      {R"("files":[{"path":"a","content":"","encoding":"hex"}])", "utf8 or base64"},
      {R"("files":[{"path":"a","content":"","ref":"r"}])", "cannot stand beside content"},
      {R"("files":[{"path":"a","ref":""}])", "is not one that"},
      {R"("files":[{"path":"a://b","content":""}])", "is a URL"},
      {R"("secrets":[1])", "must hold names"},
      {R"("task":[[[[[[[[[]]]]]]]]])", "limit of 8 levels"},
      {R"("task":"\ud83d")", "surrogate"},
      {"\"task\":\"\xff\"", "not UTF-8"},
      {"\"task\":\"\n\"", "must be escaped"},
      {"\"task\":\"\"}\0{"s, "is NUL"},
      {R"("task":""} {)", "more follows"},
      {fmt::format(R"("user_id":"{}")", std::string(kMaxNameBytes + 1, 'u')), "limit of 256 bytes"},
      {fmt::format(R"("stdin":"{}")", std::string(kMaxMessageBytes, 's')), "limit of 1000000 bytes"},
  };
  for (const auto& [fields, expected] : cases) {
    EXPECT_THAT(cause(with(fields)), HasSubstr(expected));
    EXPECT_EQ(parse_request(with(fields)).key, (RequestKey{"a", "i"})) << expected;
  }
}

TEST(Parse, TakesFilesUpToTheLimit) {
  const auto files = [](std::size_t count) {
    std::string list;
    for (std::size_t i = 0; i < count; ++i) list += fmt::format(R"({}{{"path":"{}","content":""}})", i ? "," : "", i);
    return with(fmt::format(R"("files":[{}])", list));
  };
  EXPECT_EQ(cause(files(kMaxFiles)), "accepted");
  EXPECT_THAT(cause(files(kMaxFiles + 1)), HasSubstr("the limit is 256"));
}

TEST(Parse, GivesNoKeyForBadIds) {
  const auto with_id = [](const std::string& id) { return fmt::format(R"({{"id":{},"agent_id":"a","code":""}})", id); };
  EXPECT_EQ(cause(with_id('"' + std::string(kMaxIdLength, 'i') + '"')), "accepted");
  for (const std::string& id : {R"("")"s, R"("a b")"s, "7"s, "null"s, R"(["i"])"s, '"' + std::string(129, 'i') + '"'}) {
    EXPECT_EQ(parse_request(with_id(id)).key, std::nullopt) << id;
    EXPECT_THAT(cause(with_id(id)), HasSubstr(R"("id")"));
  }
}

TEST(Parse, ADamagedMessageIsARequestWithItsKeyOrACause) {
  const std::string whole =
      with(R"("files":[{"path":"a/b","content":"YQ==","encoding":"base64"}],"limits":{"cpu_ms":1})");
  std::mt19937 random(1);
  for (int i = 0; i < 5000; ++i) {
    std::string message = whole;
    message.replace(random() % message.size(), random() % 4, 1, "\"{}[],:0\\\xff"[random() % 11]);
    const Parsed parsed = parse_request(message);
    ASSERT_TRUE(parsed.request ? parsed.key == parsed.request->key : !parsed.request.error().message.empty())
        << message;
  }
}

TEST(Normalise, ResolvesAliasesInAnyCase) {
  for (const char* name : {"Python3", "py", " PYTHON "}) EXPECT_EQ(normalise_language(name), "python");
  for (const char* name : {"js", "Node", "JavaScript"}) EXPECT_EQ(normalise_language(name), "javascript");
  for (const char* name : {"sh", "Shell", "BASH"}) EXPECT_EQ(normalise_language(name), "bash");
}

TEST(Normalise, UnwrapsAFenceAroundTheWhole) {
  for (const char* fenced :
       {"```python\nif a:\n  b\n```", "\n```\r\nif a:\r\n  b\r\n```\r\n\r\n", "~~~~py\nif a:\n  b\n~~~~",
        "   ```Python title=x\n   if a:\n     b\n   ```", "```\nif a:\n  b```"}) {
    EXPECT_EQ(normalise_code(fenced).text, "if a:\n  b\n") << fenced;
  }
  EXPECT_EQ(normalise_code("````\ns = '''\n```\n'''\n````").text, "s = '''\n```\n'''\n");
}

TEST(Normalise, LeavesOtherBackticksAlone) {
  for (const char* code :
       {"print('''\n```\nx\n```''')", "```", "```\nnever closed", "echo `date`", "```a```", "``````\n```"}) {
    EXPECT_EQ(normalise_code(code).text, code);
  }
}

TEST(Normalise, AFenceNamesTheLanguageOnlyWhenTheRequestDoesNot) {
  EXPECT_EQ(parse_request(R"({"id":"i","agent_id":"a","code":"```sh\nls\n```"})").request->language, "bash");
  EXPECT_EQ(parse_request(R"({"id":"i","agent_id":"a","code":"```sh\nls\n```","language":"py"})").request->language,
            "python");
}

TEST(CanonicalContent, IgnoresSpellingAndNothingElse) {
  EXPECT_EQ(content(R"("task":null)"), content(R"("task":"","profile":"","language":"")"));
  EXPECT_EQ(content(R"("task":null)"), content(R"("language":"PY","profile":"default","limits":{"memory_mb":512})"));
  EXPECT_EQ(content(R"("files":[{"path":"b","content":"a"},{"path":"a","content":""}])"),
            content(R"("files":[{"path":"./a","content":""},{"path":"b","content":"YQ==","encoding":"base64"}])"));

  std::set<std::string> seen;
  for (const char* fields :
       {R"("task":null)", R"("task":"t")", R"("stdin":"t")", R"("user_id":"t")", R"("profile":"t")",
        R"("language":"sh")", R"("secrets":["t"])", R"("labels":{"t":""})", R"("labels":{"t":"t"})",
        R"("limits":{"cpu_ms":1})", R"("files":[{"path":"t","ref":"r"}])", R"("files":[{"path":"t","content":""}])"}) {
    EXPECT_TRUE(seen.insert(content(fields)).second) << fields;
  }
}

// Stored digests are of these bytes, so a change here would turn every repeat into a conflict.
TEST(CanonicalContent, IsAPermanentFormat) {
  EXPECT_EQ(content(R"("limits":{"cpu_ms":12})"),
            "request\nagent_id 1 a\nid 1 i\nlanguage 6 python\ncode 1 x\nprofile 7 default\ncpu_ms 2 12\n");
}

}  // namespace
}  // namespace glovebox::ingest
