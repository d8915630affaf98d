#include "store/snapshot.h"

#include <gtest/gtest.h>

#include "core/encoding.h"

namespace glovebox::store {
namespace {

Snapshot sample_snapshot() { return {{{"d", Node::Kind::kLink, 0755, -1, 2, std::string(1, '\0')}}, {{"N", "v"}}}; }

// Users have these bytes stored.
TEST(Snapshot, TheFormatIsFixed) {
  const std::string bytes = encode_snapshot(sample_snapshot());
  EXPECT_EQ(to_hex(bytes), to_hex("glovebox workspace 1\n") +
                               "0000000000000001"
                               "00000000000000014e"
                               "000000000000000176"
                               "0000000000000001"
                               "000000000000000164"
                               "0000000000000002"
                               "00000000000001ed"
                               "ffffffffffffffff"
                               "0000000000000002"
                               "000000000000000100");
  EXPECT_EQ(encode_snapshot(or_throw(decode_snapshot(bytes))), bytes);
}

TEST(Snapshot, OneThatIsCutOrLengthenedIsRefused) {
  const std::string bytes = encode_snapshot(sample_snapshot());
  for (std::size_t size = 0; size < bytes.size(); ++size) EXPECT_FALSE(decode_snapshot(bytes.substr(0, size))) << size;
  EXPECT_FALSE(decode_snapshot(bytes + "x"));
}

}  // namespace
}  // namespace glovebox::store
