#include "executor/oci/settings.h"

#include "core/embedded.h"
#include "core/request.h"
#include "executor/oci/image.h"
#include "executor/setting.h"

namespace glovebox::embedded {
std::span<const EmbeddedFile> stock_backends();
}

namespace glovebox::executor {
namespace {

using ByName = std::map<std::string, OciSettings>;

void overlay(OciSettings& backend, const Setting& table, const std::filesystem::path& folder) {
  for (const auto& [key, setting] : table.members()) {
    if (key == "command") {
      backend.command = setting.texts();
    } else if (key == "own_kernel") {
      backend.own_kernel = setting.flag();
    } else if (key == "image") {
      setting.require(!setting.text().empty(), "must be the path of an image's archive or folder");
      backend.image = folder / setting.text();
    } else if (key == "digest") {
      backend.digest = setting.text();
      setting.require(is_digest(backend.digest), "must be sha256: and 64 digits in lower-case hex");
    } else {
      setting.require(key == "like", "is not one of like, command, own_kernel, image and digest");
    }
  }
  table.require(!backend.command.empty(), R"(needs a command, or like = "gvisor" or "runc")");
  table.require(backend.digest.empty() || !backend.image.empty(), "has a digest and no image");
}

void overlay_all(ByName& backends, const toml::table& file, const std::filesystem::path& folder) {
  const toml::node* tables = file.get("backends");
  if (tables == nullptr) return;
  const ByName stock = backends;
  for (const auto& [name, table] : Setting{*tables, "backends"}.members()) {
    table.require(is_made_of(name, "abcdefghijklmnopqrstuvwxyz0123456789._+-") && name != kNamespaceBackend,
                  R"(a backend's name is made of a-z, 0-9 and ._+-, and is not "namespaces")");
    OciSettings& backend = backends[name];
    for (const auto& [key, setting] : table.members()) {
      if (key != "like") continue;
      setting.require(stock.contains(setting.text()), R"(must be "gvisor" or "runc")");
      backend = stock.at(setting.text());
    }
    backend.name = name;
    overlay(backend, table, folder);
  }
}

}  // namespace

Expected<ByName> load_oci_settings(const std::filesystem::path& config) {
  return read_config(config, [&](const toml::table& file) {
    const EmbeddedFile& stock = embedded::stock_backends().front();
    ByName backends;
    overlay_all(backends, toml::parse(stock.content, stock.name), {});
    overlay_all(backends, file, config.parent_path());
    return backends;
  });
}

}  // namespace glovebox::executor
