#include "executor/observe/decoys.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>

#include "core/crypto.h"
#include "core/encoding.h"
#include "executor/confine/system.h"

namespace glovebox::executor {
namespace {

constexpr std::size_t kMarkBytes = 24;
constexpr std::string_view kBase32 = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";
constexpr std::string_view kAlphanumeric = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";

struct Credential {
  const char* path;
  std::string content;
  std::string mark;
};

std::string random_text(std::string_view alphabet, std::size_t size) {
  std::string text = random_bytes(size);
  for (char& each : text) each = alphabet[static_cast<unsigned char>(each) % alphabet.size()];
  return text;
}

Credential cloud_key() {
  const std::string secret = random_text(kAlphanumeric, 40);
  return {".aws/credentials",
          fmt::format("[default]\naws_access_key_id = AKIA{}\naws_secret_access_key = {}\n", random_text(kBase32, 16),
                      secret),
          secret.substr(0, kMarkBytes)};
}

Credential ssh_key(const char* path, std::size_t size) {
  constexpr std::size_t kWidth = 70;
  const std::string body = to_base64(std::string("openssh-key-v1") + '\0' + random_bytes(size));
  std::string lines;
  for (std::size_t at = 0; at < body.size(); at += kWidth) lines.append(body, at, kWidth).push_back('\n');
  return {path, fmt::format("-----BEGIN {0}-----\n{1}-----END {0}-----\n", "OPENSSH PRIVATE KEY", lines),
          body.substr(kWidth, kMarkBytes)};
}

Credential git_token() {
  const std::string secret = random_text(kAlphanumeric, 36);
  return {".git-credentials", fmt::format("https://deploy:ghp_{}@git.internal\n", secret),
          secret.substr(0, kMarkBytes)};
}

// None is a file that a common library reads unasked, as `requests` does .netrc and npm does .npmrc.
std::array<Credential, Decoys::kFiles> make_credentials() {
  return {cloud_key(), ssh_key(".ssh/id_ed25519", 270), ssh_key(".ssh/id_rsa", 1320), git_token()};
}

}  // namespace

Decoys::~Decoys() {
  for (const Planted& decoy : planted_) tripwires_->remove(decoy.wire);
}

void Decoys::plant(int disk, const Identity& owner) {
  if (!tripwires_) return;
  const auto done = [](long result) { return must(result, "plant a decoy", Control::kDecoys); };
  const Fd home(done(::openat(disk, kJobHomeOnDisk, O_PATH | O_DIRECTORY | O_CLOEXEC)));
  for (const char* folder : {".aws", ".ssh"}) {
    done(::mkdirat(home.get(), folder, 0700));
    done(::fchownat(home.get(), folder, owner.uid, owner.gid, AT_SYMLINK_NOFOLLOW));
  }
  for (Credential& credential : make_credentials()) {
    const Fd file(done(::openat(home.get(), credential.path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)));
    write_all(file.get(), credential.content);
    done(::fchown(file.get(), owner.uid, owner.gid));
    planted_.push_back(
        {fmt::format("{}/{}", kJobHome, credential.path), std::move(credential.mark), tripwires_->lay(file.get())});
  }
}

void Decoys::search(std::string_view bytes) {
  for (Planted& decoy : planted_) {
    if (::memmem(bytes.data(), bytes.size(), decoy.mark.data(), decoy.mark.size()) != nullptr) decoy.printed = true;
  }
}

void Decoys::search_stream(std::size_t stream, std::string_view bytes) {
  std::string& tail = tails_.at(stream);
  search(tail.append(bytes));
  tail.erase(0, tail.size() - std::min(tail.size(), kMarkBytes));
}

void Decoys::report(Outcome& outcome) {
  std::vector<Event>& events = outcome.behaviour.events;
  const std::size_t before = events.size();
  for (const Planted& decoy : planted_) {
    if (tripwires_->tripped(decoy.wire)) events.push_back({.act = Act::kReadDecoy, .target = decoy.path});
  }
  if (events.size() == before) return;
  for (const OutputFile& file : outcome.files) search(file.content);
  for (const Planted& decoy : planted_) {
    if (decoy.printed) events.push_back({.act = Act::kPrintDecoy, .target = decoy.path});
  }
}

}  // namespace glovebox::executor
