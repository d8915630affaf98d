#include "scrubber/archive/library.h"

#include <algorithm>
#include <new>

namespace glovebox::scrubber {
namespace {

// A warning fails too: it is how libarchive says that it would run another program for a format.
void require_support(int code) {
  if (code != ARCHIVE_OK) throw Refusal("The file is in a format that this host's libarchive cannot handle.");
}

void require_written(bool written) {
  if (!written) throw Refusal("The file holds a secret, and could not be rebuilt without it.");
}

int support(archive* reader, Format format) {
  switch (format) {
    case Format::kTar:
      return archive_read_support_format_tar(reader);
    case Format::kZip:
      return archive_read_support_format_zip_seekable(reader);
    case Format::kBzip2:
      return archive_read_support_filter_bzip2(reader);
    case Format::kXz:
      return archive_read_support_filter_xz(reader);
    case Format::kZstd:
      return archive_read_support_filter_zstd(reader);
    default:
      return ARCHIVE_FATAL;
  }
}

int choose(archive* writer, Format format) {
  switch (format) {
    case Format::kTar:
      return archive_write_set_format_pax_restricted(writer);
    case Format::kZip:
      return archive_write_set_format_zip(writer);
    case Format::kGzip:
      return archive_write_add_filter_gzip(writer);
    case Format::kBzip2:
      return archive_write_add_filter_bzip2(writer);
    case Format::kXz:
      return archive_write_add_filter_xz(writer);
    case Format::kZstd:
      return archive_write_add_filter_zstd(writer);
  }
  return ARCHIVE_FATAL;
}

bool is_compression(Format format) { return format != Format::kTar && format != Format::kZip; }

la_ssize_t append_to(archive* /*writer*/, void* bytes, const void* piece, std::size_t size) noexcept {
  try {
    static_cast<std::string*>(bytes)->append(static_cast<const char*>(piece), size);
    return static_cast<la_ssize_t>(size);
  } catch (...) {
    return -1;
  }
}

// Freeing a writer that has failed does not close it, which leaks its buffer.
int close_and_free(archive* writer) {
  archive_write_close(writer);
  return archive_write_free(writer);
}

locale_t utf8_locale() {
  static const locale_t locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  if (locale == nullptr) throw Refusal("The file cannot be unpacked, because this host lacks the C.UTF-8 locale.");
  return locale;
}

}  // namespace

Utf8Locale::Utf8Locale() : previous_(uselocale(utf8_locale())) {}
Utf8Locale::~Utf8Locale() { uselocale(previous_); }

ArchiveReader::ArchiveReader(Format format, std::string_view bytes)
    : format_(format),
      size_(bytes.size()),
      piece_(std::size_t{64} << 10),
      handle_(archive_read_new(), archive_read_free) {
  if (!handle_) throw std::bad_alloc();
  require_support(support(handle(), format));
  if (is_compression(format)) {
    require_support(archive_read_support_format_empty(handle()));
    require_support(archive_read_support_format_raw(handle()));
  }
  if (archive_read_open_memory(handle(), bytes.data(), bytes.size()) != ARCHIVE_OK) throw damaged(format);
  if (!is_compression(format)) return;
  const int layers = archive_filter_count(handle()) - 1;
  if (layers < 1) throw damaged(format);
  // libarchive undoes them all in one step, which would hide the size and the leftovers of the inner ones.
  if (layers > 1) throw Refusal("The file is compressed twice over in one format, which cannot be inspected.");
}

archive_entry* ArchiveReader::next_entry() {
  archive_entry* entry = nullptr;
  const int code = archive_read_next_header(handle(), &entry);
  if (code == ARCHIVE_EOF) return nullptr;
  // It warns of a name that is not UTF-8, and gives its bytes.
  if ((code != ARCHIVE_OK && code != ARCHIVE_WARN) || archive_entry_pathname(entry) == nullptr) throw damaged(format_);
  return entry;
}

std::string_view ArchiveReader::next_piece() {
  const la_ssize_t size = archive_read_data(handle(), piece_.data(), piece_.size());
  if (size < 0) throw damaged(format_);
  return {piece_.data(), static_cast<std::size_t>(size)};
}

std::size_t ArchiveReader::position() const {
  return std::min(static_cast<std::size_t>(archive_filter_bytes(handle(), -1)), size_);
}

Entry new_entry() {
  Entry entry(archive_entry_new(), archive_entry_free);
  if (!entry) throw std::bad_alloc();
  return entry;
}

ArchiveWriter::ArchiveWriter(Format format) : handle_(archive_write_new(), close_and_free) {
  archive* const writer = handle_.get();
  if (writer == nullptr) throw std::bad_alloc();
  require_support(choose(writer, format));
  if (is_compression(format)) require_support(archive_write_set_format_raw(writer));
  // The same input gives the same bytes, and xz's usual level would take minutes over the largest.
  if (format == Format::kGzip) require_support(archive_write_set_options(writer, "!timestamp"));
  if (format == Format::kXz) require_support(archive_write_set_options(writer, "compression-level=1"));
  require_support(archive_write_set_bytes_in_last_block(writer, 1));
  require_support(archive_write_open(writer, &bytes_, nullptr, append_to, nullptr));
}

void ArchiveWriter::add(const Entry& entry, std::string_view content) {
  archive_entry_set_size(entry.get(), static_cast<la_int64_t>(content.size()));
  require_written(archive_write_header(handle_.get(), entry.get()) >= ARCHIVE_WARN);
  while (!content.empty()) {
    const la_ssize_t written = archive_write_data(handle_.get(), content.data(), content.size());
    require_written(written > 0);
    content.remove_prefix(static_cast<std::size_t>(written));
  }
  require_written(archive_write_finish_entry(handle_.get()) == ARCHIVE_OK);
}

void ArchiveWriter::set_deflating(bool deflating) {
  require_support(deflating ? archive_write_zip_set_compression_deflate(handle_.get())
                            : archive_write_zip_set_compression_store(handle_.get()));
}

std::string ArchiveWriter::finish() {
  require_written(archive_write_close(handle_.get()) == ARCHIVE_OK);
  return std::move(bytes_);
}

}  // namespace glovebox::scrubber
