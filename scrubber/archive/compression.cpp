#include "scrubber/archive/compression.h"

#define ZLIB_CONST
#include <zlib.h>

#include <limits>

#include "scrubber/archive/library.h"
#include "scrubber/characters.h"

namespace glovebox::scrubber {
namespace {

// Adds the extra field, name and comment of a header that zlib has accepted.
void add_gzip_metadata(std::string_view stream, std::string& metadata) {
  constexpr int kHasExtra = 4;
  constexpr int kHasName = 8;
  constexpr int kHasComment = 16;
  const char flags = stream[3];
  std::size_t at = 10;
  const auto take = [&](std::size_t begin, std::size_t end) {
    metadata.append(stream.substr(begin, end - begin)).push_back('\n');
    return end;
  };
  if ((flags & kHasExtra) != 0) at = take(at + 2, at + 2 + number_at(stream, at));
  if ((flags & kHasName) != 0) at = take(at, stream.find('\0', at)) + 1;
  if ((flags & kHasComment) != 0) take(at, stream.find('\0', at));
}

// With zlib itself, since libarchive neither checks gzip's checksums nor gives all of its header.
Decompressed gunzip(std::string_view bytes, Meter& meter) {
  constexpr int kGzipOnly = 16 + MAX_WBITS;
  z_stream state{};
  if (inflateInit2(&state, kGzipOnly) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> owner(&state, inflateEnd);
  Decompressed out;
  std::vector<char> piece(std::size_t{64} << 10);
  // Streams may be joined, as by appending to a log.
  while (format_by_signature(bytes) == Format::kGzip) {
    inflateReset(&state);
    state.next_in = reinterpret_cast<const Bytef*>(bytes.data());
    state.avail_in = static_cast<uInt>(std::min<std::size_t>(bytes.size(), std::numeric_limits<uInt>::max()));
    for (int code = Z_OK; code != Z_STREAM_END;) {
      state.next_out = reinterpret_cast<Bytef*>(piece.data());
      state.avail_out = static_cast<uInt>(piece.size());
      code = inflate(&state, Z_NO_FLUSH);
      if (code != Z_OK && code != Z_STREAM_END) throw damaged(Format::kGzip);
      meter.append(out.content, {piece.data(), piece.size() - state.avail_out});
    }
    add_gzip_metadata(bytes, out.leftovers.metadata);
    bytes = without_padding(bytes.substr(state.total_in));
  }
  out.leftovers.trailing = bytes;
  return out;
}

// The frames in which zstd keeps other programs' data, and whatever looks like one.
std::string skippable_frames(std::string_view bytes) {
  constexpr std::string_view kSignatureEnd = "*M\x18";
  std::string frames;
  for (std::size_t at = bytes.find(kSignatureEnd, 1); at != kNowhere; at = bytes.find(kSignatureEnd, at + 1)) {
    const std::size_t size = number_at(bytes, at + 3) + (number_at(bytes, at + 5) << 16);
    if ((bytes[at - 1] & 0xf0) != 0x50 || at + 7 + size > bytes.size()) continue;
    frames.append(bytes.substr(at + 7, size)).push_back('\n');
    at += 6 + size;
  }
  return frames;
}

}  // namespace

Decompressed decompress(Format format, std::string_view bytes, Meter& meter) {
  if (format == Format::kGzip) return gunzip(bytes, meter);
  ArchiveReader reader(format, bytes);
  Decompressed out;
  if (reader.next_entry() != nullptr) {
    for (auto piece = reader.next_piece(); !piece.empty(); piece = reader.next_piece())
      meter.append(out.content, piece);
  }
  out.leftovers.trailing = without_padding(bytes.substr(reader.position()));
  if (format == Format::kZstd) out.leftovers.metadata = skippable_frames(bytes);
  return out;
}

std::string compress(Format format, std::string_view content) {
  ArchiveWriter writer(format);
  const Entry entry = new_entry();
  archive_entry_set_filetype(entry.get(), AE_IFREG);
  writer.add(entry, content);
  return writer.finish();
}

}  // namespace glovebox::scrubber
