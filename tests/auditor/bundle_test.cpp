// Bundles that no honest log gives. e2e/test_evidence.py damages real ones.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "auditor/proof/bundle_check.h"
#include "auditor/proof/bundle_selection.h"
#include "tests/auditor/naive_tree.h"
#include "tests/auditor/new_ring.h"

namespace glovebox::auditor {
namespace {

using testing::HasSubstr;

std::string json_string(std::string_view text) {
  std::string out = "\"";
  for (const char c : text) out += c == '\n' ? "\\n" : c == '"' ? "\\\"" : std::string(1, c);
  return out + '"';
}

class Bundles : public testing::Test {
 protected:
  void append(Draft draft) {
    log.push_back(place(std::move(draft), std::ssize(log), log.empty() ? std::string(32, '\0') : log.back().hash, 0));
  }

  void append_erased() {
    append(make_draft(Kind::kStarted, "{}", {{"code", "print(1)"}}));
    log.back().payloads.clear();
  }

  static Draft erasure(std::string_view ranges, const KeyRing& signer) {
    return make_draft(Kind::kErasure, fmt::format(R"({{"records":{}}})", ranges), {}, &signer);
  }

  // Of an export of the whole log, which it then empties.
  std::string error_of_export() {
    Manifest manifest;
    for (const Record& record : log) manifest.add(record.hash);
    const std::string facts = fmt::format(R"({{"matched":0,"records":{},"digest":"{}","payloads":true}})",
                                          manifest.records, to_hex(manifest.digest));
    append(make_draft(Kind::kExport, facts, {}));
    std::vector<std::string> leaves;
    leaves.reserve(log.size());
    for (const Record& record : log) leaves.push_back(record.hash);

    std::vector<std::string> lines = {
        fmt::format(R"({{"bundle":1,"type":"export","payloads":true,"checkpoint":{}}})",
                    json_string(sign_checkpoint(ring, "log", std::ssize(log), naive_root(leaves)).note))};
    for (const Record& record : std::exchange(log, {})) {
      std::vector<std::string> proof = naive_path(lines.size() - 1, leaves);
      for (std::string& node : proof) node = json_string(to_base64(node));
      lines.push_back(fmt::format(R"({{"seq":{},"body":{},"proof":[{}]}})", lines.size() - 1, json_string(record.body),
                                  fmt::join(proof, ",")));
    }
    BundleCheck check(ring.public_keys());
    for (const std::string& line : lines) {
      if (const auto taken = check.take(line); !taken) return taken.error().message;
    }
    const auto summary = check.finish();
    return summary ? "" : summary.error().message;
  }

  const KeyRing ring = new_ring();
  std::vector<Record> log;
};

TEST_F(Bundles, ErasuresExcuseExactlyTheRecordsThatTheyList) {
  constexpr int kRecords = 6;
  for (unsigned listed = 0; listed < 1U << kRecords; ++listed) {
    for (int i = 0; i < kRecords; ++i) append_erased();
    // From the middle outwards, so that runs are split as well as shortened.
    for (const int seq : {2, 4, 0, 5, 1, 3}) {
      if ((listed >> seq & 1U) != 0) append(erasure(fmt::format("[[{0},{0}]]", seq), ring));
    }
    const int unlisted = std::countr_one(listed);
    EXPECT_EQ(error_of_export(),
              unlisted == kRecords
                  ? ""
                  : fmt::format("the payloads of record {} are missing, and no signed erasure lists it", unlisted));
  }
}

TEST_F(Bundles, OneRangeExcusesSeveralRuns) {
  append_erased();
  append(make_draft(Kind::kStarted, "{}", {}));
  append_erased();
  append(erasure("[[0,2]]", ring));
  EXPECT_EQ(error_of_export(), "");
}

TEST_F(Bundles, AnErasureExcusesNoLaterRecord) {
  append(erasure("[[0,9]]", ring));
  append_erased();
  EXPECT_THAT(error_of_export(), HasSubstr("payloads of record 1 are missing"));
}

TEST_F(Bundles, AnErasureThatTheLogHoldsButNoTrustedKeySignedIsRefused) {
  const KeyRing stranger = new_ring();
  for (const KeyRing* signer : {&stranger, static_cast<const KeyRing*>(nullptr)}) {
    append_erased();
    Draft forged = erasure("[[0,0]]", stranger);
    forged.signer = signer;
    append(forged);
    EXPECT_THAT(error_of_export(), HasSubstr("record 1 needs a signature"));
  }
}

TEST_F(Bundles, ARecordThatTheLogHoldsInAnotherPlaceIsRefused) {
  append(erasure("[]", ring));
  log.push_back(log.front());
  EXPECT_THAT(error_of_export(), HasSubstr("record 1 was written for another place"));
}

TEST(SeqSets, GiveEachNumberOnceAndInOrder) {
  SeqSet set;
  std::vector<std::int64_t> expected;
  for (std::int64_t seq = 0; seq < 3000; seq += 3) expected.push_back(seq);
  expected.push_back(INT64_MAX);
  for (std::size_t i = expected.size(); i > 0; --i) EXPECT_TRUE(set.add(expected[i - 1]));
  EXPECT_FALSE(set.add(3));

  std::vector<std::int64_t> given;
  set.for_each_batch([&](std::span<const std::int64_t> seqs) { given.insert(given.end(), seqs.begin(), seqs.end()); });
  EXPECT_EQ(given, expected);
}

}  // namespace
}  // namespace glovebox::auditor
