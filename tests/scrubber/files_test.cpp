#include "scrubber/files.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "samples.h"
#include "scrubber/archive/compression.h"
#include "scrubber/archive/members.h"
#include "scrubber/archive/office.h"

namespace glovebox::scrubber {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;
using testing::Not;

constexpr std::array kCompressions{Format::kGzip, Format::kBzip2, Format::kXz, Format::kZstd};
constexpr std::array kArchives{Format::kTar, Format::kZip};
constexpr std::array kFormats{Format::kGzip, Format::kBzip2, Format::kXz, Format::kZstd, Format::kTar, Format::kZip};

Member member(std::string name, std::string content, bool compressed = true) {
  return {.name = std::move(name), .is_compressed = compressed, .unpacked = std::move(content)};
}

bool is_archive(Format format) { return format == Format::kTar || format == Format::kZip; }

std::string wrap(Format format, const std::string& content) {
  return is_archive(format) ? pack(format, {member("inner", content)}) : compress(format, content);
}

std::vector<Member> members_of(Format format, std::string_view bytes) {
  Meter meter(nullptr);
  std::vector<Member> members = unpack(format, bytes, meter).members;
  for (Member& each : members) each.unpacked = std::string(each.content());
  return members;
}

std::string unwrap(Format format, std::string_view bytes) {
  Meter meter(nullptr);
  return is_archive(format) ? *members_of(format, bytes).at(0).unpacked : decompress(format, bytes, meter).content;
}

std::size_t count_of(const CleanedFile& file) {
  std::size_t count = 0;
  for (const Secret& secret : file.secrets) count += static_cast<std::size_t>(secret.count);
  return count;
}

std::string document(std::string_view body) {
  return pack(Format::kZip, {member("word/document.xml", "<w:body>" + std::string(body) + "</w:body>")});
}

std::string run(const std::string& text) { return "<w:r><w:rPr><w:b/></w:rPr><w:t>" + text + "</w:t></w:r>"; }

class Files : public testing::Test {
 protected:
  static std::string cleaned(std::string_view content, std::size_t secrets) {
    const CleanedFile file = shared_scrubber().clean_file(content);
    EXPECT_EQ(file.withheld, "");
    EXPECT_EQ(count_of(file), secrets);
    return file.content.bytes();
  }

  static std::string reason(std::string_view content, Expansion* shared = nullptr) {
    const CleanedFile file = shared_scrubber().clean_file(content, shared);
    EXPECT_EQ(file.content.size(), 0U);
    return file.withheld;
  }

  Generator generator_;
  const std::string token_ = generator_.github_token();
  const std::string line_ = "found " + token_ + "\n";
  const std::string scrubbed_line_ = "found "s + kGithubMarker + "\n";
};

TEST_F(Files, ContainersAreKnownByTheirFirstBytesAndTextIsNot) {
  for (const Format format : kFormats) {
    EXPECT_TRUE(is_container(wrap(format, "text").substr(0, kContainerSignatureBytes)));
  }
  for (const std::string& text :
       {""s, "P"s, "PK is a name"s, "BZh9 is too"s, std::string(256, ' ') + "mustard 00", std::string(1024, '\0')}) {
    EXPECT_FALSE(is_container(text));
  }
}

TEST_F(Files, ACleanContainerComesBackByteForByte) {
  for (const Format format : kFormats) {
    for (const std::string& content : {""s, "a,b\n1,2\n"s, generator_.bytes(200'000)}) {
      const std::string bytes = wrap(format, content);
      EXPECT_EQ(cleaned(bytes, 0), bytes);
    }
  }
}

TEST_F(Files, TextIsRewrittenInsideAnyTwoFormatsAndCountedOnce) {
  for (const Format outer : kFormats) {
    EXPECT_EQ(unwrap(outer, cleaned(wrap(outer, line_), 1)), scrubbed_line_);
    for (const Format inner : kFormats) {
      const std::string bytes = wrap(outer, wrap(inner, line_));
      if (inner == outer && inner != Format::kGzip && !is_archive(inner)) {
        EXPECT_THAT(reason(bytes), HasSubstr("compressed twice"));
        continue;
      }
      const std::string out = cleaned(bytes, 1);
      EXPECT_EQ(unwrap(inner, unwrap(outer, out)), scrubbed_line_);
      EXPECT_EQ(cleaned(out, 0), out);
    }
  }
}

TEST_F(Files, ARebuiltArchiveKeepsOrderModesTimesAndCompression) {
  for (const Format format : kArchives) {
    std::vector<Member> before{member("z/", "", false), member("z/naïve-名.sh", line_, false), member("a.txt", line_),
                               member("b.bin", generator_.bytes(999))};
    before[0].mode = 040750;
    before[1].mode = 0100755;
    for (Member& each : before) each.modified = 1'700'000'000;
    const std::vector<Member> after = members_of(format, cleaned(pack(format, before), 2));
    ASSERT_EQ(after.size(), before.size());
    for (std::size_t i = 0; i < after.size(); ++i) {
      EXPECT_EQ(after[i].name, before[i].name);
      EXPECT_EQ(after[i].mode, before[i].mode);
      EXPECT_EQ(after[i].modified, before[i].modified);
      EXPECT_EQ(after[i].is_compressed, format == Format::kZip && before[i].is_compressed);
      EXPECT_EQ(after[i].content(), replaced(*before[i].unpacked, token_, kGithubMarker));
    }
  }
}

TEST_F(Files, NamesAndLinksAreScrubbedAndStayDistinct) {
  const std::string other = generator_.github_token();
  for (const Format format : kArchives) {
    const Member link{.name = "link", .link = other, .mode = 0120777};
    const std::string out = cleaned(pack(format, {member(token_, "1"), member(other, "2"), link}), 3);
    const std::vector<Member> after = members_of(format, out);
    ASSERT_EQ(after.size(), 3U);
    EXPECT_EQ(after[0].name, kGithubMarker);
    EXPECT_EQ(after[1].name, kGithubMarker + " (2)"s);
    EXPECT_EQ(after[2].link, after[1].name);
  }
}

TEST_F(Files, ANameThatIsNotUtf8DoesNotStopARebuild) {
  const std::string out = cleaned(pack(Format::kTar, {member("caf\xe9", line_)}), 1);
  EXPECT_EQ(members_of(Format::kTar, out).at(0).name, "caf\xe9");
}

TEST_F(Files, ASecretOutsideTheMembersIsDropped) {
  const auto expect_dropped = [&](Format format, const std::string& bytes) {
    const std::string out = cleaned(bytes, 1);
    EXPECT_THAT(out, Not(HasSubstr(token_)));
    EXPECT_EQ(unwrap(format, out), "text");
    EXPECT_EQ(cleaned(out, 0), out);
  };
  std::string named = wrap(Format::kGzip, "text");
  named[3] = 8;
  expect_dropped(Format::kGzip, named.insert(10, token_ + '\0'));

  std::string commented = wrap(Format::kZip, "text");
  commented[commented.size() - 2] = static_cast<char>(token_.size());
  expect_dropped(Format::kZip, commented + token_);

  expect_dropped(Format::kZstd, wrap(Format::kZstd, "text") + "P*M\x18\x28\0\0\0"s + token_);
  expect_dropped(Format::kTar, wrap(Format::kTar, "text").replace(600, token_.size(), token_));
  expect_dropped(Format::kTar, wrap(Format::kTar, "text") + wrap(Format::kGzip, line_));
  for (const Format format : {Format::kGzip, Format::kBzip2, Format::kTar, Format::kZip}) {
    expect_dropped(format, wrap(format, "text") + line_);
  }
}

TEST_F(Files, JoinedStreamsAreReadAsOne) {
  for (const Format format : kCompressions) {
    const std::string joined = wrap(format, line_.substr(0, 20)) + wrap(format, line_.substr(20));
    EXPECT_EQ(unwrap(format, cleaned(joined, 1)), scrubbed_line_);
  }
}

TEST_F(Files, ABinaryMemberWithASecretWithholdsTheFile) {
  EXPECT_THAT(reason("\0\1 "s + line_), HasSubstr("binary format"));
  for (const Format format : kFormats) EXPECT_THAT(reason(wrap(format, "\0\1 "s + line_)), HasSubstr("binary member"));
}

TEST_F(Files, AZipAfterOtherDataIsScannedToo) {
  const std::string prefix = "#!/usr/bin/env python3\n";
  EXPECT_EQ(cleaned(prefix + wrap(Format::kZip, "text"), 0), prefix + wrap(Format::kZip, "text"));
  EXPECT_THAT(reason(prefix + wrap(Format::kZip, line_)), HasSubstr("joined to other data"));
}

TEST_F(Files, AMemberThatAZipDoesNotListWithholdsTheFile) {
  EXPECT_THAT(reason(wrap(Format::kZip, line_) + wrap(Format::kZip, "text")), HasSubstr("does not list"));
}

TEST_F(Files, AnEncryptedMemberWithholdsTheFile) {
  std::string zip = wrap(Format::kZip, generator_.bytes(100));
  zip[6] |= 1;
  zip[zip.rfind("PK\1\2") + 8] |= 1;
  EXPECT_THAT(reason(zip), HasSubstr("encrypted"));
}

TEST_F(Files, ATruncatedOrDamagedContainerIsWithheld) {
  const std::string content = generator_.bytes(3000);
  for (const Format format : kFormats) {
    SCOPED_TRACE(static_cast<int>(format));
    std::string bytes = wrap(format, content);
    const std::size_t whole = format == Format::kTar ? 4096 : bytes.size();
    for (std::size_t size = 512; size < whole; size += 128) {
      EXPECT_THAT(reason(bytes.substr(0, size)), HasSubstr("truncated")) << size;
    }
    // A tar's checksum covers only its headers, and zstd's is optional.
    bytes[format == Format::kTar || format == Format::kZstd ? 4 : 1500] ^= 8;
    EXPECT_THAT(reason(bytes), HasSubstr("damaged"));
  }
}

TEST_F(Files, NestingStopsAtItsLimit) {
  std::string bytes = line_;
  for (int depth = 0; depth < kDeepestNesting; ++depth) bytes = wrap(depth % 2 ? Format::kGzip : Format::kZip, bytes);
  EXPECT_NE(cleaned(bytes, 1), bytes);
  EXPECT_THAT(reason(wrap(Format::kTar, bytes)), HasSubstr("more than 4 deep"));
}

TEST_F(Files, ABombIsRefused) {
  const std::string mebibyte(1 << 20, '\0');
  for (const Format format : {Format::kGzip, Format::kZstd}) {
    EXPECT_THAT(reason(repeated(wrap(format, mebibyte), 300)), HasSubstr("more than 256 MiB"));
  }
  const std::vector<Member> many(kFileExpansion.members + 1, member("a", ""));
  EXPECT_THAT(reason(pack(Format::kTar, many)), HasSubstr("more than 10000 members"));
}

TEST_F(Files, FilesShareTheirJobsLimitsAndStoredBytesAreFree) {
  const std::string zip = wrap(Format::kZip, std::string(1000, 'a'));
  Expansion left{.bytes = 1500, .members = 3};
  EXPECT_EQ(shared_scrubber().clean_file(zip, &left).withheld, "");
  EXPECT_THAT(reason(zip, &left), HasSubstr("together expand"));
  const std::string tar = wrap(Format::kTar, std::string(1000, 'a'));
  EXPECT_EQ(shared_scrubber().clean_file(tar, &left).withheld, "");
  EXPECT_THAT(reason(tar, &left), HasSubstr("together have"));
}

TEST_F(Files, ASecretInOneRunOfADocumentIsRewritten) {
  const std::string out =
      cleaned(document("<w:p>" + run("Use ") + run(token_) + "</w:p><w:p>" + run("x") + "</w:p>"), 1);
  EXPECT_THAT(unwrap(Format::kZip, out), HasSubstr(run(kGithubMarker)));
  EXPECT_TRUE(is_well_formed(unwrap(Format::kZip, out)));
}

TEST_F(Files, ASecretSplitAcrossRunsWithholdsTheDocument) {
  const std::string split = run(token_.substr(0, 9)) + "\n  " + run(token_.substr(9));
  for (const std::string prefix : {"w:", "a:", ""}) {
    const CleanedFile file = shared_scrubber().clean_file(document(replaced(split, "w:", prefix)));
    EXPECT_THAT(file.withheld, HasSubstr("split across runs"));
    EXPECT_EQ(count_of(file), 1U);
  }
  const std::string apart = document("<w:p>" + run(token_.substr(0, 9)) + "</w:p>" + run(token_.substr(9)));
  EXPECT_EQ(cleaned(apart, 0), apart);
}

TEST_F(Files, ARewriteThatBreaksXmlWithholdsTheDocument) {
  EXPECT_THAT(reason(document("<" + token_ + " />")), HasSubstr("malformed"));
}

TEST_F(Files, AFailedScanWithholdsTheFile) {
  const Rewrite failing = [](std::string_view, Counting) { return std::nullopt; };
  for (const Format format : kFormats) {
    EXPECT_EQ(rewrite_file(wrap(format, "text"), failing).withheld, "The file could not be scrubbed.");
  }
}

}  // namespace
}  // namespace glovebox::scrubber
