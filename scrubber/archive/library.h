// Owners of libarchive's handles, for data in memory. For one thread, the one that made them.
#pragma once

#include <archive.h>
#include <archive_entry.h>

#include <clocale>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "scrubber/archive/container.h"

namespace glovebox::scrubber {

// libarchive converts names to the locale's encoding, and loses those that do not fit it.
class Utf8Locale {
 public:
  Utf8Locale();
  Utf8Locale(const Utf8Locale&) = delete;
  Utf8Locale& operator=(const Utf8Locale&) = delete;
  ~Utf8Locale();

 private:
  locale_t previous_;
};

// Reads one format and no other. Throws Refusal if the data is damaged.
class ArchiveReader {
 public:
  ArchiveReader(Format format, std::string_view bytes);

  // Null after the last.
  archive_entry* next_entry();
  // The next piece of the entry's content, valid until the next call. Empty at its end.
  std::string_view next_piece();
  // How much of the input lies behind.
  [[nodiscard]] std::size_t position() const;
  [[nodiscard]] archive* handle() const { return handle_.get(); }

 private:
  Utf8Locale locale_;
  Format format_;
  std::size_t size_;
  std::vector<char> piece_;
  std::unique_ptr<archive, int (*)(archive*)> handle_;
};

using Entry = std::unique_ptr<archive_entry, void (*)(archive_entry*)>;
Entry new_entry();

// Throws Refusal if libarchive cannot write what it is given.
class ArchiveWriter {
 public:
  explicit ArchiveWriter(Format format);

  void add(const Entry& entry, std::string_view content);
  // For the zip members that follow.
  void set_deflating(bool deflating);
  std::string finish();

 private:
  Utf8Locale locale_;
  std::string bytes_;  // outlives the handle, which flushes when it is freed
  std::unique_ptr<archive, int (*)(archive*)> handle_;
};

}  // namespace glovebox::scrubber
