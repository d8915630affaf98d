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
  KeyRing empty;
  empty.log_name_ = "glovebox/" + to_hex(random_bytes(8));
  std::set<Purpose> all;
  for (const std::string_view name : kNames<Purpose>) all.insert(from_name<Purpose>(name).value());
  return create_file(path, empty.rotated(all).serialized(), 0600);
}

KeyRing KeyRing::rotated(const std::set<Purpose>& purposes) const {
  KeyRing ring = *this;
  for (Key& key : ring.keys_) key.info.retired = key.info.retired || purposes.contains(key.info.purpose);
  for (const Purpose purpose : purposes) {
    const std::string secret = random_bytes(kKeyBytes);
    ring.keys_.push_back({{id_of(name_of(purpose), secret), purpose}, secret});
  }
  std::ranges::sort(ring.keys_, {}, [](const Key& key) { return key.info.id; });
  return ring;
}

void KeyRing::replace(const std::filesystem::path& path) const { replace_file(path, serialized(), 0600); }

std::string KeyRing::serialized() const {
  nlohmann::json keys = nlohmann::json::array();
  for (const auto& [info, secret] : keys_) {
    keys.push_back({{"id", info.id},
                    {"purpose", name_of(info.purpose)},
                    {"retired", info.retired},
                    {"secret", to_base64(secret)}});
  }
  return nlohmann::json{{"version", kFormatVersion}, {"log", log_name_}, {"keys", keys}}.dump(2) + "\n";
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
    ring.log_name_ = file.at("log").get<std::string>();
    const auto fits_a_note = [](char c) { return c > ' ' && c <= '~' && c != '+'; };
    if (ring.log_name_.empty() || !std::ranges::all_of(ring.log_name_, fits_a_note)) {
      return damaged("the log's name must be printable ASCII, with no space or plus");
    }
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

std::vector<std::string> KeyRing::tags(Purpose purpose, std::string_view message) const {
  std::vector<std::string> all;
  for (const auto& [info, secret] : keys_) {
    if (info.purpose == purpose) all.push_back(tag_with(info.id, secret, message));
  }
  return all;
}

std::string KeyRing::sign(std::string_view message) const {
  const std::string& seed = active(Purpose::kSign).secret;
  return PublicKey{log_name_, ed25519_public_key(seed)}.hint() + ed25519_sign(seed, message);
}

PublicKeys KeyRing::public_keys() const {
  PublicKeys all;
  for (const auto& [info, secret] : keys_) {
    if (info.purpose != Purpose::kSign) continue;
    all.keys.insert(info.retired ? all.keys.end() : all.keys.begin(), {log_name_, ed25519_public_key(secret)});
  }
  return all;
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
