// The rules are pure functions, so no packet is sent here.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "egress/grant.h"

namespace glovebox::egress {
namespace {

bool allowed(std::string_view address, std::initializer_list<std::string_view> listed = {}) {
  std::vector<Range> ranges;
  for (const std::string_view text : listed) ranges.push_back(or_throw(Range::parse(text)));
  const auto parsed = Address::parse(address);
  if (!parsed) throw Failure(fmt::format("{} is no address", address));
  return may_reach(*parsed, ranges);
}

bool matches(std::string_view pattern, std::string_view target) {
  const auto endpoint = Endpoint::parse(target, kHttpsPort);
  return endpoint && or_throw(HostPattern::parse(pattern)).matches(*endpoint);
}

TEST(Addresses, SpecialRangesAreRefusedToTheirEdges) {
  for (const char* address :
       {"0.0.0.0",     "0.255.255.255",   "10.0.0.0",       "10.255.255.255",  "100.64.0.0",      "100.127.255.255",
        "127.0.0.1",   "127.255.255.255", "169.254.0.0",    "169.254.255.255", "172.16.0.0",      "172.31.255.255",
        "192.168.0.0", "192.168.255.255", "198.19.255.255", "224.0.0.1",       "255.255.255.255", "::",
        "::1",         "fc00::1",         "fdff::1",        "fe80::1",         "fec0::1",         "ff02::1",
        "2001:db8::1"}) {
    EXPECT_FALSE(allowed(address)) << address;
  }
}

TEST(Addresses, TheirNeighboursArePublic) {
  for (const char* address : {"1.0.0.0", "9.255.255.255", "11.0.0.0", "100.63.255.255", "100.128.0.0", "128.0.0.0",
                              "169.255.0.0", "172.15.255.255", "172.32.0.0", "192.169.0.0", "223.255.255.255",
                              "2600::1", "::ffff:11.0.0.1", "64:ff9b::11.0.0.1"}) {
    EXPECT_TRUE(allowed(address)) << address;
  }
}

TEST(Addresses, APrivateOneCannotHideInsideIpv6) {
  for (const char* address : {"::ffff:127.0.0.1", "::ffff:a00:1", "::10.0.0.1", "64:ff9b::10.0.0.1", "64:ff9b:1::1",
                              "2002:a00:1::", "2001::a00:1"}) {
    EXPECT_FALSE(allowed(address)) << address;
  }
}

TEST(Addresses, AListedRangeOpensItselfAlone) {
  EXPECT_TRUE(allowed("10.1.255.255", {"10.1.0.0/16"}));
  EXPECT_TRUE(allowed("::ffff:10.1.0.1", {"10.1.0.0/16"}));
  EXPECT_TRUE(allowed("fd12::9", {"fd12::/16"}));
  EXPECT_FALSE(allowed("10.2.0.0", {"10.1.0.0/16"}));
  EXPECT_FALSE(allowed("127.0.0.2", {"127.0.0.1"}));
  EXPECT_FALSE(allowed("10.0.0.1", {"::/0"}));
}

TEST(Addresses, AMetadataAddressMustBeListedByItself) {
  for (const char* address : {"169.254.169.254", "::ffff:169.254.169.254", "64:ff9b::169.254.169.254",
                              "100.100.100.200", "168.63.129.16", "fd00:ec2::254"}) {
    EXPECT_FALSE(allowed(address, {"0.0.0.0/0", "::/0"})) << address;
  }
  EXPECT_TRUE(allowed("169.254.169.254", {"169.254.169.254"}));
}

TEST(Addresses, AMalformedRangeIsRefused) {
  for (const char* text :
       {"", "10.1", "10.0.0.0/", "10.0.0.0/33", "10.0.0.0/-1", "10.0.0.0/8x", "::/129", "example.com"}) {
    EXPECT_FALSE(Range::parse(text)) << text;
  }
}

TEST(Hosts, ANameMatchesWholeInAnyCaseOnTheWebsPorts) {
  for (const char* target : {"example.com", "EXAMPLE.com.:80", "example.com:443"})
    EXPECT_TRUE(matches("Example.com", target)) << target;
  for (const char* target : {"example.com:22", "a.example.com", "badexample.com", "example.com.test", "example.co"}) {
    EXPECT_FALSE(matches("example.com", target)) << target;
  }
  EXPECT_TRUE(matches("example.com:8443", "example.com:8443"));
  EXPECT_FALSE(matches("example.com:8443", "example.com:443"));
}

TEST(Hosts, AWildcardMatchesOnlyNamesBeneath) {
  EXPECT_TRUE(matches("*.example.com", "a.b.example.com"));
  for (const char* target :
       {"example.com", "badexample.com", ".example.com", "other.test/.example.com", "other.test#.example.com"}) {
    EXPECT_FALSE(matches("*.example.com", target)) << target;
  }
}

TEST(Hosts, AnAddressMatchesInAnySpellingThatIsRead) {
  EXPECT_TRUE(matches("[fd12::1]:80", "[FD12:0::1]:80"));
  EXPECT_TRUE(matches("10.0.0.1", "[::ffff:10.0.0.1]"));
  EXPECT_FALSE(matches("10.0.0.1", "10.0.0.2"));
}

TEST(Hosts, WhatAResolverMightReadDifferentlyIsNoEndpoint) {
  for (const char* text :
       {"", "127.1", "2130706433", "0x7f000001", "0177.0.0.1", "a@example.com", "a..b", "a b", "a%00.b", "::1", "[a.b]",
        "[fe80::1%eth0]", "a.b:0", "a.b:65536", "a.b:", "a.b:+80", "b\u00fccher.example"}) {
    EXPECT_FALSE(Endpoint::parse(text, kHttpPort)) << text;
  }
  EXPECT_FALSE(Endpoint::parse(std::string("a.test\0.example.com", 19), kHttpPort));
}

TEST(Hosts, NoPatternMatchesEverythingAndAnEmptyListMatchesNothing) {
  for (const char* text : {"*", "*.", "a.*.com", "*.10.0.0.1", "https://example.com", "example.com/path"})
    EXPECT_FALSE(HostPattern::parse(text)) << text;
  EXPECT_FALSE(Grant().lists({"example.com", kHttpsPort}));
}

TEST(Credentials, NoValueCanAddAHeader) {
  EXPECT_EQ(Credential().value_with("a{}b").value_or(""), "Bearer a{}b");
  EXPECT_FALSE(Credential().value_with("a\r\nX: b"));
  EXPECT_TRUE((Credential{.header = "X-Api-Key", .value = "{}"}.check()));
  EXPECT_FALSE(Credential{.value = "no slot"}.check());
  for (const char* header : {"Host", "Content-Length", "X: y", ""})
    EXPECT_FALSE(Credential{.header = header}.check()) << header;
}

TEST(Certificates, AKeyBesideThemIsLeftOut) {
  const auto block = [](std::string_view kind) {
    return fmt::format("-----BEGIN {0}-----\nAAAA\n-----END {0}-----\n", kind);
  };
  EXPECT_EQ(certificates_in(block("PRIVATE KEY") + block("CERTIFICATE") + block("PRIVATE KEY")), block("CERTIFICATE"));
}

}  // namespace
}  // namespace glovebox::egress
