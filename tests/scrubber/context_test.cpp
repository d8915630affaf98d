// Secrets with no format of their own, and what only looks like one.
#include <gtest/gtest.h>

#include "tests/scrubber/samples.h"

namespace glovebox::scrubber {
namespace {

constexpr int kRounds = 20;

// A random value now and then reads as words, so one round may miss.
void expect_just_the_value_goes(std::initializer_list<const char*> patterns) {
  for (const char* pattern : patterns) {
    Generator generator;
    int misses = 0;
    std::string wrong;
    for (int round = 0; round < kRounds; ++round) {
      const Sample sample = generator.sample(pattern);
      const Cleaned cleaned = shared_scrubber().clean(sample.text());
      const std::string& out = cleaned.text.bytes();
      EXPECT_EQ(scrub_in_pieces(sample.text(), {1}), out);
      if (cleaned.secrets.size() == 1 &&
          out == sample.before + "[REDACTED:" + cleaned.secrets[0].rule + "]" + sample.after)
        continue;
      ++misses;
      wrong = out;
    }
    EXPECT_LE(misses, 1) << wrong;
  }
}

void expect_untouched(std::initializer_list<const char*> patterns) {
  for (const char* pattern : patterns) {
    Generator generator;
    for (int round = 0; round < kRounds; ++round) {
      const std::string text = generator.text(pattern);
      ASSERT_EQ(scrub(text), text);
    }
  }
}

TEST(Context, AWeakPasswordGoesInAnySyntax) {
  expect_just_the_value_goes({
      "<password><<{lower:9}>></password>",
      "<db:Password><![CDATA[<<{lower:9}>>]]></db:Password>",
      "password: str = '<<{lower:9}>>'",
      "var password string = \"<<{lower:9}>>\"",
      "static char password[] = \"<<{lower:9}>>\";",
      "Dim Password As String = \"<<{lower:9}>>\"",
      "source.setPassword(\"<<{lower:9}>>\");",
      "define('DB_PASSWORD', '<<{lower:7}42>>');",
      "os.getenv(\"DB_PASS\", \"<<{lower:7}42>>\")",
      "backup --password <<{lower:9}>> --verbose",
      "backup --db-pass '<<{lower:9}>>'",
      "ENV DB_PASSWORD <<{lower:7}42>>",
      "The new password is <<{lower:7}42>>.",
      "| password | <<{lower:7}42>> |",
      "DB_PASSWORD_PROD=<<{lower:7}42>>",
      "db:\n  password: <<{lower:8}q>>\n",
      "Server=db;Password=<<{lower:4} {lower:4}1>>;Encrypt=True",
      "dbPass = '<<{lower:9}>>'",
      "Server=db;Pwd=<<{digit:3}x>>;",
      "if password == '<<{lower:7}42>>':",
      "\"Name\": \"DB_PASSWORD\",\n  \"Value\": \"<<{lower:9}>>\"",
      "<name>db.password</name>\n  <value><<{lower:9}>></value>",
      "password=&quot;<<{lower:7}42>>&quot;",
  });
}

TEST(Context, AGeneratedValueGoesBesideACredentialsName) {
  expect_just_the_value_goes({
      "ACME_KEY=<<{alnum:24}>>",
      "acmeKeyProd: '<<{lownum:32}>>',",
      "key = bytes.fromhex('<<{hex:64}>>')",
      "const key = process.env.ACME || \"<<{alnum:32}>>\";",
      "Your API key is <<{hex:8}-{hex:4}-{hex:4}-{hex:4}-{hex:12}>>.",
      "curl -H 'X-Acme-Auth: <<{url64:20}.{url64:20}~{alnum:4}>>'",
      "https://maps.test/v1?q=x&key=<<{alnum:30}>>&lang=en",
      "PrivateKey = <<{base64:43}=>>",
      "\"auth\": \"<<{base64:30}==>>\"",
      "ACME_KEY=<<{hex:7}1:{alnum:32}>>",
      "api_key:\n  <<{alnum:32}>>\n",
      "signing_key: |\n  <<{base64:64}\n  {base64:22}==>>\nnext: 1",
      "variable \"acme_token\" [\n  default = \"<<{alnum:32}>>\"",
      "password_hash: <<{hex:64}>>",
      "POST https://ci.test/hooks/deploy/<<{alnum:32}>> 200",
      "got <<acme_live_{alnum:32}>> back",
      "Private-Lines: 2\n<<{base64:64}\n{base64:22}==>>\nPrivate-MAC: 0",
  });
}

TEST(Context, AGeneratedValueGoesBesideAServicesName) {
  expect_just_the_value_goes({
      "DATADOG=<<{hex:32}>>",
      "NEW_RELIC_INSERT: <<{alnum:32}>>",
      "client = algoliasearch('app', '<<{hex:32}>>')",
      "wandb login <<{hex:40}>>",
      "https://api.openweathermap.org/data?q=x&appid=<<{hex:32}>>",
      "mistral <<{alnum:32}>>",
      "linkedin_client_id = \"<<{lownum:18}>>\"",
  });
}

TEST(Context, BothHalvesOfAPairGo) {
  Generator generator;
  EXPECT_EQ(scrub(generator.text("AKIA{base32:16},{alnum:40}")), "[REDACTED:aws-access-key],[REDACTED:secret-value]");
  EXPECT_EQ(scrub(generator.text("Plivo('{hex:20}', '{alnum:40}')")),
            "Plivo('[REDACTED:service-secret]', '[REDACTED:service-secret]')");
}

TEST(LookAlikes, AGeneratedValueWithAnotherMeaningStays) {
  expect_untouched({
      "GITHUB_SHA={hex:40}",
      "STRIPE_CUSTOMER=cus_{alnum:18}",
      "\"token_type\": \"bearer\", \"shard\": \"{alnum:32}\"",
      "cache_key: {hex:32}",
      "Idempotency-Key: {hex:32}",
      "key_fingerprint = {hex:40}",
      "session_id: {hex:8}-{hex:4}-{hex:4}-{hex:4}-{hex:12}",
      "gpg: key {HEX:16}: public key imported",
      "uses: acme/auth@{hex:40}",
      "https://github.com/acme/webhooks/commit/{hex:40}",
      "resolved \"https://registry.test/token/-/token-1.0.0.tgz#{hex:40}\"",
      "github.com/acme/oauth v0.0.0-20190101010101-{hex:12} h1:{base64:43}=",
      "\"Key\": \"reports/daily/{hex:32}.csv\"",
      "7,Stripe,{hex:8}-{hex:4}-{hex:4}-{hex:4}-{hex:12}",
      "{base64:59}51kEY\n{base64:43}=\n-----END CERTIFICATE-----",
      "Rotate the token\n{hex:40} Fix the build",
      "\"key\": 1.{digit:16}e-05",
      "key = EVP_PKEY_CTX_set_rsa_oaep_md5",
      "token = parseX509CertificateV3Extension",
      "token_address: 0x{hex:40}",
      "GITHUB_TOKEN=ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx",
  });
}

TEST(LookAlikes, AShortNameInRandomBytesStaysUnlessItsValueIsText) {
  const std::string noise = "\x87\x02\xc9 PW=k\x8b\xe7_\xcarq\x13\xe5";
  EXPECT_EQ(scrub(noise), noise);
  EXPECT_EQ(scrub("\x87\x02 PW=k8rq7z\x13"), "\x87\x02 PW=[REDACTED:password]\x13");
  EXPECT_EQ(scrub("caf\xe9 PW=gr\xfcn4711\n"), "caf\xe9 PW=[REDACTED:password]\n");
}

TEST(LookAlikes, TalkAboutPasswordsStays) {
  expect_untouched({
      "  --password PASSWORD   the account's password",
      "the --password option is ignored",
      "The password is incorrect.",
      "password sha256 digests",
      "columns = ['user', 'password', 'address1']",
      "password_policy: strict2024",
      "check_password('wrong-one')",
      "get_secret('billing-db1')",
      "<password></password>",
      "  password: String\n",
      "--- PASS: TestUtf8/x509v3",
      "\"generate-password\": \"^1.7.0\"",
  });
}

}  // namespace
}  // namespace glovebox::scrubber
