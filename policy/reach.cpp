#include "policy/reach.h"

#include <fmt/format.h>

#include "core/files.h"

namespace glovebox::policy {
namespace {

// With its names, a workspace then fits one stored file.
constexpr std::int64_t kLargestQuotaMb = 512;
// Each is listed in the record.
constexpr std::int64_t kMostConnections = 5000;

template <typename Item>
Expected<void> read_each(const Setting& setting, std::vector<Item>& items) {
  Names texts;
  if (auto done = read_names(setting, texts); !done) return done;
  for (const std::string& text : texts) {
    auto item = Item::parse(text);
    if (!item) return setting.reject(item.error().message);
    items.push_back(std::move(*item));
  }
  return {};
}

Expected<void> read_certificates(const Setting& setting, std::string& certificates) {
  std::string file;
  if (auto done = read_text(setting, file); !done) return done;
  const auto& config = setting.node->source().path;
  const auto pem = read_file(std::filesystem::path(config ? *config : "").parent_path() / file);
  if (!pem) return setting.reject(pem.error().message);
  certificates = egress::certificates_in(*pem);
  if (certificates.empty()) return setting.reject("the file holds no certificate in PEM form");
  return {};
}

Expected<void> read_credential(const Setting& table, const egress::Grant& grant, egress::Credential& credential) {
  std::string host;
  auto done = for_each_in(table, [&](std::string_view name, const Setting& setting) -> Expected<void> {
    if (name == "host") return read_text(setting, host);
    if (name == "header") return read_text(setting, credential.header);
    if (name == "value") return read_text(setting, credential.value);
    return setting.reject("unknown key; a credential has host, header and value");
  });
  if (!done) return done;
  const auto upstream = egress::Endpoint::parse(host, egress::kHttpsPort);
  if (!upstream) return table.reject("needs a host: one name or address, and its port if that is not 443");
  if (!grant.lists(*upstream))
    return table.reject(fmt::format("{} is not among the profile's hosts", upstream->text()));
  credential.upstream = *upstream;
  if (const auto usable = credential.check(); !usable) return table.reject(usable.error().message);
  return {};
}

}  // namespace

Expected<void> read_escalation(const Setting& table, Escalation& escalation) {
  auto done = for_each_in(table, [&](std::string_view name, const Setting& setting) -> Expected<void> {
    if (name == "backend") return read_text(setting, escalation.backend);
    if (name != "from") return setting.reject("unknown key; escalate has from and backend");
    const auto severity = from_name<Severity>(setting.node->value_or(std::string_view()));
    if (!severity) return setting.reject(fmt::format("must be one of {}", fmt::join(kNames<Severity>, ", ")));
    escalation.from = *severity;
    return {};
  });
  if (done && escalation.backend.empty()) return table.reject("needs a backend");
  return done;
}

Expected<void> read_workspaces(const Setting& table, WorkspaceGrant& grant) {
  return for_each_in(table, [&](std::string_view name, const Setting& setting) -> Expected<void> {
    if (name == "quota_mb") return read_number(setting, kLargestQuotaMb, grant.quota_mb);
    if (name == "expiry_s") return read_number(setting, kYearS, grant.expiry_s);
    if (name == "max_count") return read_number(setting, 1'000'000, grant.max_count);
    return setting.reject("unknown key; workspaces has quota_mb, expiry_s and max_count");
  });
}

Expected<void> read_egress(const Setting& table, const Names& secrets, egress::Grant& grant) {
  Setting credentials{};
  auto done = for_each_in(table, [&](std::string_view name, const Setting& setting) -> Expected<void> {
    if (name == "hosts") return read_each(setting, grant.hosts);
    if (name == "addresses") return read_each(setting, grant.addresses);
    if (name == "max_mb") return read_number(setting, kLargestLimit, grant.max_mb);
    if (name == "max_connections") return read_number(setting, kMostConnections, grant.max_connections);
    if (name == "ca_file") return read_certificates(setting, grant.certificates);
    if (name != "credentials") {
      return setting.reject(
          "unknown key; egress has hosts, addresses, max_mb, max_connections, ca_file and credentials");
    }
    credentials = setting;
    return {};
  });
  if (!done) return done;
  return for_each_in(credentials, [&](std::string_view name, const Setting& setting) -> Expected<void> {
    if (!secrets.contains(name))
      return setting.reject("no secret has this name; a worker reads [secrets] when it starts");
    return read_credential(setting, grant, grant.credentials[std::string(name)]);
  });
}

}  // namespace glovebox::policy
