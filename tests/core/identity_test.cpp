#include "core/identity.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace glovebox {
namespace {

using testing::HasSubstr;

class Identity : public testing::Test {
 protected:
  static AgentKey entry(const SigningKey& key, const char* agent_id, bool delegate = false) {
    return {key_id_of(key.public_key()), agent_id, key.public_key(), delegate};
  }

  [[nodiscard]] std::string verdict(const char* agent_id, const std::optional<std::string>& signature,
                                    bool required = false) const {
    const auto sender = registry.authenticate(agent_id, "message", signature, required);
    return sender ? std::string(name_of(sender->method)) : sender.error().message;
  }

  SigningKey own = SigningKey::generate();
  SigningKey other = SigningKey::generate();
  KeyRegistry registry;
};

TEST_F(Identity, OnlyAnAgentWithNoKeyMayGoUnsigned) {
  registry.add(entry(own, "a"));
  EXPECT_EQ(verdict("b", std::nullopt), "none");
  EXPECT_THAT(verdict("b", std::nullopt, true), HasSubstr("must sign"));
  EXPECT_THAT(verdict("a", std::nullopt), HasSubstr("must sign"));
}

TEST_F(Identity, ASignatureIsGoodForOneAgentAndOneMessage) {
  registry.add(entry(own, "a"));
  registry.add(entry(other, "b"));
  EXPECT_EQ(verdict("a", own.sign("message")), "ed25519");
  for (const std::string& wrong : {other.sign("message"), own.sign("message "), std::string(), std::string("?")}) {
    EXPECT_THAT(verdict("a", wrong), HasSubstr("exact bytes"));
  }
  EXPECT_THAT(verdict("keyless", own.sign("message")), HasSubstr("exact bytes"));
}

TEST_F(Identity, RevokingTheLastKeyDoesNotOpenTheAgentToAll) {
  registry.add(entry(own, "a"));
  registry.revoke(key_id_of(own.public_key()), 1);
  registry.add(entry(own, "a"));
  EXPECT_THAT(verdict("a", own.sign("message")), HasSubstr("revoked"));
  EXPECT_THAT(verdict("a", std::nullopt), HasSubstr("must sign"));
}

TEST_F(Identity, ADelegateSignsForAnyone) {
  registry.add(entry(own, "a"));
  registry.add(entry(other, "gateway", true));
  EXPECT_EQ(verdict("a", other.sign("message")), "delegate");
  EXPECT_EQ(verdict("b", other.sign("message"), true), "delegate");
}

TEST_F(Identity, AKeySurvivesPem) {
  EXPECT_EQ(or_throw(SigningKey::from_pem(own.pem())).public_key(), own.public_key());
  EXPECT_FALSE(SigningKey::from_pem(own.pem().substr(0, 60)));
  EXPECT_FALSE(SigningKey::from_pem(""));
  EXPECT_FALSE(public_key_from_pem("not a key"));
}

}  // namespace
}  // namespace glovebox
