#include "auditor/proof/checkpoint.h"

#include <gtest/gtest.h>

#include "tests/auditor/new_ring.h"

namespace glovebox::auditor {
namespace {

class Checkpoints : public testing::Test {
 protected:
  [[nodiscard]] std::string error_of(std::string_view given) const {
    const auto opened = open_checkpoint(given, ring.public_keys());
    return opened ? "" : opened.error().message;
  }

  static std::string signature_line(const KeyRing& signer, const std::string& text) {
    return fmt::format("\u2014 {} {}\n", signer.log_name(), to_base64(signer.sign(text)));
  }

  const KeyRing ring = new_ring();
  const std::string root = sha256({"root"});
  const std::string text = fmt::format("example.test/log\n17\n{}\n", to_base64(root));
  const std::string note = sign_checkpoint(ring, "example.test/log", 17, root).note;
};

TEST_F(Checkpoints, ANoteIsThreeLinesAndASignatureAndReadsBack) {
  EXPECT_EQ(note, text + "\n" + signature_line(ring, text));
  const Checkpoint opened = or_throw(open_checkpoint(note, ring.public_keys()));
  EXPECT_EQ(opened.origin, "example.test/log");
  EXPECT_EQ(opened.size, 17);
  EXPECT_EQ(opened.root, root);
}

TEST_F(Checkpoints, WhatAnEditorDoesToANoteIsPassedOver) {
  std::string saved = "\xEF\xBB\xBF\n";
  for (const char c : note) saved += c == '\n' ? std::string("\r\n") : std::string(1, c);
  EXPECT_EQ(or_throw(open_checkpoint(saved + "\r\n", ring.public_keys())).note, note);
  EXPECT_EQ(error_of(note.substr(0, note.size() - 1)), "");
}

TEST_F(Checkpoints, AChangeToAnyByteIsRefused) {
  // The last digit of base64 has bits that mean nothing.
  for (std::size_t i = 0; i < note.size() - 3; ++i) {
    std::string changed = note;
    changed[i] = changed[i] == 'A' ? 'B' : 'A';
    EXPECT_NE(error_of(changed), "") << i;
    EXPECT_NE(error_of(note.substr(0, i)), "") << i;
  }
}

TEST_F(Checkpoints, AWitnessMayAddASignatureButNotStandInForTheLog) {
  const std::string witness = signature_line(new_ring(), text);
  EXPECT_EQ(error_of(note + witness), "");
  EXPECT_EQ(error_of(text + "\n" + witness), "none of the public keys signed it");
}

TEST_F(Checkpoints, ABadSignatureByAKnownKeySpoilsAGoodOne) {
  EXPECT_EQ(error_of(note + signature_line(ring, "other\n")), "its signature does not match it");
}

TEST_F(Checkpoints, OldNotesOutlastARotationAndNewOnesNeedTheNewKey) {
  const KeyRing rotated = ring.rotated({Purpose::kSign});
  EXPECT_TRUE(open_checkpoint(note, rotated.public_keys()));
  EXPECT_EQ(error_of(sign_checkpoint(rotated, "log", 18, root).note), "none of the public keys signed it");
}

TEST_F(Checkpoints, ASignedNoteOfAnotherFormIsRefused) {
  const std::string digits = to_base64(root);
  for (const std::string& other :
       {"log\n-1\n" + digits, "log\n017\n" + digits, "log\n17 \n" + digits, "log\n99999999999999999999\n" + digits,
        std::string("log\n17\nAAAA"), std::string("log\n17")}) {
    EXPECT_EQ(error_of(other + "\n\n" + signature_line(ring, other + "\n")),
              "it is a signed note, but not a checkpoint");
  }
  EXPECT_EQ(error_of(std::string(1 << 20, 'x')), "it is too long for a checkpoint");
}

}  // namespace
}  // namespace glovebox::auditor
