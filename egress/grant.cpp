#include "egress/grant.h"

#include <algorithm>
#include <charconv>

#include "core/text.h"
#include "egress/http.h"

namespace glovebox::egress {
namespace {

constexpr std::size_t kLongestName = 253;
constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
constexpr std::string_view kSlot = "{}";

bool is_word(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) {
    return kLetters.find(c) != std::string_view::npos || (c >= '0' && c <= '9') || c == '-' || c == '_';
  });
}

// Its last label starts with a letter, or the resolver might read it as an address in one of the old forms.
bool is_name(std::string_view text) {
  if (text.size() > kLongestName) return false;
  for (std::size_t dot = 0; (dot = text.find('.')) != std::string_view::npos; text.remove_prefix(dot + 1)) {
    if (!is_word(text.substr(0, dot))) return false;
  }
  return is_word(text) && kLetters.find(text.front()) != std::string_view::npos;
}

bool fits_a_header(std::string_view text) {
  return std::ranges::none_of(text, [](unsigned char c) { return c < ' ' || c == 0x7f; });
}

}  // namespace

std::optional<Endpoint> Endpoint::parse(std::string_view text, int default_port) {
  Endpoint endpoint{.port = default_port};
  if (const std::size_t colon = text.rfind(':'); colon != std::string_view::npos && !text.ends_with(']')) {
    const char* const end = text.data() + text.size();
    endpoint.port = 0;
    const bool whole = std::from_chars(text.data() + colon + 1, end, endpoint.port).ptr == end;
    if (!whole || endpoint.port < 1 || endpoint.port > 65535) return std::nullopt;
    text = text.substr(0, colon);
  }
  const bool bracketed = text.starts_with('[') && text.ends_with(']');
  if (bracketed) text = text.substr(1, text.size() - 2);
  if (bracketed != (text.find(':') != std::string_view::npos)) return std::nullopt;
  if (text.ends_with('.')) text.remove_suffix(1);
  if (!Address::parse(text) && !is_name(text)) return std::nullopt;
  endpoint.host = text;
  return endpoint;
}

std::string Endpoint::text(int default_port) const {
  const std::string spelled = host.find(':') == std::string::npos ? host : fmt::format("[{}]", host);
  return port == default_port ? spelled : fmt::format("{}:{}", spelled, port);
}

bool Endpoint::has_host(std::string_view other) const {
  const auto address = Address::parse(host);
  return address ? address == Address::parse(other) : lower_ascii(host) == lower_ascii(other);
}

Expected<HostPattern> HostPattern::parse(std::string_view text) {
  const bool beneath = text.starts_with("*.");
  const auto endpoint = Endpoint::parse(text.substr(beneath ? 2 : 0), 0);
  if (endpoint && !(beneath && Address::parse(endpoint->host))) return HostPattern{*endpoint, beneath};
  return fail("\"{}\" is not HOST, HOST:PORT, *.DOMAIN or [IPV6]:PORT; it takes no scheme or path", text);
}

bool HostPattern::matches(const Endpoint& target) const {
  if (endpoint.port == 0 ? target.port != kHttpPort && target.port != kHttpsPort : target.port != endpoint.port) {
    return false;
  }
  return beneath ? lower_ascii(target.host).ends_with("." + lower_ascii(endpoint.host))
                 : endpoint.has_host(target.host);
}

Expected<void> Credential::check() const {
  if (!is_word(header) || is_for_one_hop(header)) return fail("\"{}\" is not a header that can carry it", header);
  // It is not quoted, since the likely mistake is to have put the secret here.
  if (value.find(kSlot) == std::string::npos || !fits_a_header(value)) {
    return fail("its value must be one line, with {} where the secret goes", kSlot);
  }
  return {};
}

Expected<std::string> Credential::value_with(std::string_view secret) const {
  if (!fits_a_header(secret) || trim(secret) != secret) {
    return fail("it holds a line break or a control character, or has a space at one end");
  }
  return std::string(value).replace(value.find(kSlot), kSlot.size(), secret);
}

bool Grant::lists(const Endpoint& target) const {
  return std::ranges::any_of(hosts, [&](const HostPattern& pattern) { return pattern.matches(target); });
}

std::string certificates_in(std::string_view pem) {
  constexpr std::string_view kBegin = "-----BEGIN CERTIFICATE-----";
  constexpr std::string_view kEnd = "-----END CERTIFICATE-----";
  std::string found;
  for (std::size_t begin = 0; (begin = pem.find(kBegin, begin)) != std::string_view::npos; begin += kBegin.size()) {
    const std::size_t end = pem.find("-----", begin + kBegin.size());
    if (end == std::string_view::npos || !pem.substr(end).starts_with(kEnd)) continue;
    found.append(pem.substr(begin, end + kEnd.size() - begin)).push_back('\n');
  }
  return found;
}

}  // namespace glovebox::egress
