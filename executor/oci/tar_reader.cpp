// One of libarchive's readers decompresses and another parses, so that the bytes between them can be hashed.
#include "executor/oci/tar_reader.h"

#include <archive.h>
#include <archive_entry.h>
#include <openssl/evp.h>

#include <array>
#include <vector>

#include "core/encoding.h"
#include "core/error.h"
#include "core/fd.h"

namespace glovebox::executor {
namespace {

constexpr std::size_t kBlockBytes = 1 << 16;

using Handle = std::unique_ptr<archive, int (*)(archive*)>;

TarEntry::Kind kind_of(archive_entry* entry) {
  if (archive_entry_hardlink(entry) != nullptr) return TarEntry::Kind::kHardLink;
  switch (archive_entry_filetype(entry)) {
    case AE_IFREG:
      return TarEntry::Kind::kFile;
    case AE_IFDIR:
      return TarEntry::Kind::kFolder;
    case AE_IFLNK:
      return TarEntry::Kind::kSymbolicLink;
    default:
      return TarEntry::Kind::kOther;
  }
}

std::string text_of(const char* text) { return text == nullptr ? "" : text; }

}  // namespace

struct TarReader::State {
  explicit State(std::int64_t& limit) : bytes_left(limit) {}

  // A warning is about a name that does not fit the locale, whose bytes are given all the same.
  void check(la_ssize_t result, const Handle& handle) const {
    if (bytes_left < 0) throw Failure("it unpacks to too many bytes");
    if (result >= 0 || result == ARCHIVE_WARN) return;
    const char* cause = archive_error_string(plain.get());
    throw Failure(fmt::format("it is not a whole tar archive: {}",
                              text_of(cause != nullptr ? cause : archive_error_string(handle.get()))));
  }

  la_ssize_t read_plain() {
    const la_ssize_t count = archive_read_data(plain.get(), block.data(), block.size());
    if (count <= 0) return count;
    EVP_DigestUpdate(hash.get(), block.data(), static_cast<std::size_t>(count));
    return (bytes_left -= count) < 0 ? ARCHIVE_FATAL : count;
  }

  std::int64_t& bytes_left;
  std::vector<char> block = std::vector<char>(kBlockBytes);
  std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> hash{EVP_MD_CTX_new(), EVP_MD_CTX_free};
  Handle plain{archive_read_new(), archive_read_free};
  Handle tar{archive_read_new(), archive_read_free};
  bool sparse = false;  // the entry in hand
};

TarReader::TarReader(int file, std::int64_t& bytes_left) : state_(std::make_unique<State>(bytes_left)) {
  State& s = *state_;
  if (!s.hash || !s.plain || !s.tar || EVP_DigestInit_ex(s.hash.get(), EVP_sha256(), nullptr) != 1) {
    throw Failure("cannot start to read an archive");
  }
  archive_read_support_filter_gzip(s.plain.get());
  archive_read_support_filter_zstd(s.plain.get());
  archive_read_support_format_raw(s.plain.get());
  archive_read_support_format_tar(s.tar.get());
  archive_entry* whole = nullptr;
  s.check(archive_read_open_fd(s.plain.get(), file, kBlockBytes), s.plain);
  s.check(archive_read_next_header(s.plain.get(), &whole), s.plain);
  const auto read = [](archive* /*reader*/, void* state, const void** bytes) {
    *bytes = static_cast<State*>(state)->block.data();
    return static_cast<State*>(state)->read_plain();
  };
  s.check(archive_read_open(s.tar.get(), &s, nullptr, read, nullptr), s.tar);
}

TarReader::~TarReader() = default;

std::optional<TarEntry> TarReader::next() {
  archive_entry* entry = nullptr;
  const int result = archive_read_next_header(state_->tar.get(), &entry);
  state_->check(result, state_->tar);
  if (result == ARCHIVE_EOF) return std::nullopt;
  state_->sparse = archive_entry_sparse_count(entry) > 0;
  const TarEntry::Kind kind = kind_of(entry);
  return TarEntry{
      text_of(archive_entry_pathname(entry)),
      kind,
      text_of(kind == TarEntry::Kind::kHardLink ? archive_entry_hardlink(entry) : archive_entry_symlink(entry)),
      (archive_entry_perm(entry) & 0111) != 0,
      {archive_entry_mtime(entry), archive_entry_mtime_nsec(entry)}};
}

void TarReader::copy_content(int file) {
  std::array<char, kBlockBytes> buffer;
  while (const la_ssize_t count = archive_read_data(state_->tar.get(), buffer.data(), buffer.size())) {
    if (state_->sparse && count > 0) state_->bytes_left -= count;
    state_->check(count < 0 ? ARCHIVE_FATAL : count, state_->tar);
    write_all(file, {buffer.data(), static_cast<std::size_t>(count)});
  }
}

std::string TarReader::finish() {
  while (const la_ssize_t count = state_->read_plain()) state_->check(count < 0 ? ARCHIVE_FATAL : count, state_->plain);
  std::string digest(32, '\0');
  EVP_DigestFinal_ex(state_->hash.get(), reinterpret_cast<unsigned char*>(digest.data()), nullptr);
  return to_hex(digest);
}

}  // namespace glovebox::executor
