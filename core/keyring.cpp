#include "core/keyring.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/crypto.h"
#include "core/encoding.h"
#include "core/files.h"

namespace glovebox {
namespace {

constexpr int kFormatVersion = 1;
constexpr std::size_t kIdLength = 16;

// An id follows from its key, so two rings with the same ids hold the same keys.
std::string id_of(std::string_view purpose, std::string_view secret) {
  return to_hex(sha256({"glovebox key id:", purpose, ":", secret})).substr(0, kIdLength);
}

std::string tag_with(std::string_view id, std::string_view secret, std::string_view message) {
  return fmt::format("{}:{}", id, to_hex(hmac_sha256(secret, message)));
}

}  // namespace

bool KeyRing::create(const std::filesystem::path& path) {
  nlohmann::json keys = nlohmann::json::array();
  for (const std::string_view purpose : kNames<Purpose>) {
    const std::string secret = random_bytes(kKeyBytes);
    keys.push_back(
        {{"id", id_of(purpose, secret)}, {"purpose", purpose}, {"retired", false}, {"secret", to_base64(secret)}});
  }
  const nlohmann::json ring = {{"version", kFormatVersion}, {"keys", keys}};
  return create_file(path, ring.dump(2) + "\n", 0600);
}

Expected<KeyRing> KeyRing::load(const std::filesystem::path& path) {
  const auto text = read_file(path);
  if (!text) return pass_on(text);
  const auto damaged = [&](std::string_view why) {
    return fail("the key ring {} is unusable: {}", path.string(), why);
  };

  KeyRing ring;
  try {
    const auto file = nlohmann::json::parse(*text);
    if (file.at("version") != kFormatVersion) return damaged("a newer Glovebox wrote it");
    for (const auto& entry : file.at("keys")) {
      const auto purpose = from_name<Purpose>(entry.at("purpose").get<std::string>());
      const auto secret = from_base64(entry.at("secret").get<std::string>());
      if (!purpose) return damaged("a key has an unknown purpose");
      if (!secret || secret->size() != kKeyBytes) return damaged("a key is not 32 bytes of base64");
      const std::string id = id_of(name_of(*purpose), *secret);
      if (entry.at("id") != id) return damaged("a key does not match its id");
      ring.keys_.push_back({{id, *purpose, entry.at("retired").get<bool>()}, *secret});
    }
  } catch (const nlohmann::json::exception&) {
    // The library's message would quote the file.
    return damaged("it is not the JSON that `glovebox keys init` writes");
  }

  for (const std::string_view purpose : kNames<Purpose>) {
    const auto is_active = [&](const Key& key) { return name_of(key.info.purpose) == purpose && !key.info.retired; };
    if (std::ranges::count_if(ring.keys_, is_active) != 1) {
      return damaged(fmt::format("it needs exactly one active {} key", purpose));
    }
  }
  std::ranges::sort(ring.keys_, {}, [](const Key& key) { return key.info.id; });
  return ring;
}

const KeyRing::Key& KeyRing::active(Purpose purpose) const {
  return *std::ranges::find_if(keys_, [&](const Key& key) { return key.info.purpose == purpose && !key.info.retired; });
}

const KeyRing::Key* KeyRing::named_by(std::string_view text) const {
  const auto found = std::ranges::find_if(keys_, [&](const Key& key) { return text.starts_with(key.info.id); });
  return found == keys_.end() ? nullptr : &*found;
}

std::string KeyRing::tag(Purpose purpose, std::string_view message) const {
  const Key& key = active(purpose);
  return tag_with(key.info.id, key.secret, message);
}

bool KeyRing::matches(std::string_view tag, std::string_view message) const {
  const Key* key = named_by(tag);
  return key != nullptr && equal_in_constant_time(tag, tag_with(key->info.id, key->secret, message));
}

std::string KeyRing::seal(std::string_view plaintext, std::string_view context) const {
  const Key& key = active(Purpose::kSeal);
  return key.info.id + encrypt(key.secret, plaintext, context);
}

std::optional<std::string> KeyRing::open(std::string_view sealed, std::string_view context) const {
  const Key* key = named_by(sealed);
  if (key == nullptr || key->info.purpose != Purpose::kSeal) return std::nullopt;
  return decrypt(key->secret, sealed.substr(kIdLength), context);
}

std::vector<KeyInfo> KeyRing::keys() const {
  std::vector<KeyInfo> infos;
  infos.reserve(keys_.size());
  for (const Key& key : keys_) infos.push_back(key.info);
  return infos;
}

std::vector<std::string> KeyRing::spelled_secrets() const {
  std::vector<std::string> secrets;
  secrets.reserve(keys_.size());
  for (const Key& key : keys_) secrets.push_back(to_base64(key.secret));
  return secrets;
}

}  // namespace glovebox
