#include "scrubber/archive/container.h"

#include <fmt/core.h>

#include <array>

#include "scrubber/characters.h"

namespace glovebox::scrubber {
namespace {

using namespace std::string_view_literals;

bool is_bzip2(std::string_view start) {
  if (!start.starts_with("BZh") || !is_digit(peek(start, 3))) return false;
  return start.substr(4).starts_with("1AY&SY") || start.substr(4).starts_with("\x17rE8P\x90");
}

bool is_zstd(std::string_view start) {
  const bool is_skippable_frame = (peek(start, 0) & 0xf0) == 0x50 && start.substr(1).starts_with("*M\x18");
  return is_skippable_frame || start.starts_with("(\xb5/\xfd");
}

// The oldest form has no signature, and is known by its header's checksum.
bool is_tar(std::string_view start) {
  constexpr std::size_t kChecksumAt = 148;
  constexpr std::size_t kChecksumSize = 8;
  constexpr std::size_t kSignatureAt = 257;
  if (start.size() <= kSignatureAt) return false;
  const std::string_view signature = start.substr(kSignatureAt);
  if (signature.starts_with("ustar\00000"sv) || signature.starts_with("ustar  \0"sv)) return true;
  if (start.size() < kTarBlock || start[kTarBlock - 1] != '\0') return false;
  unsigned sum = 0;
  for (std::size_t i = 0; i < kTarBlock; ++i) {
    sum += i >= kChecksumAt && i < kChecksumAt + kChecksumSize ? unsigned{' '} : static_cast<unsigned char>(start[i]);
  }
  return contains(start.substr(kChecksumAt, kChecksumSize), fmt::format("{:05o}", sum));
}

// Its last record counts its members twice, and gives the length of the comment that ends the file.
bool ends_as_zip(std::string_view content) {
  constexpr std::size_t kRecordSize = 22;
  const std::string_view tail = last_bytes(content, kRecordSize + 0xffff);
  const std::size_t at = tail.rfind("PK\5\6\0\0\0\0"sv);
  if (at == kNowhere || at + kRecordSize + number_at(tail, at + 20) != tail.size()) return false;
  return number_at(tail, at + 8) > 0 && number_at(tail, at + 8) == number_at(tail, at + 10);
}

}  // namespace

std::optional<Format> format_by_signature(std::string_view first_bytes) {
  if (first_bytes.starts_with("\x1f\x8b\x08")) return Format::kGzip;
  if (first_bytes.starts_with(kZipMemberSignature)) return Format::kZip;
  if (first_bytes.starts_with("\3757zXZ\0"sv)) return Format::kXz;
  if (is_bzip2(first_bytes)) return Format::kBzip2;
  if (is_zstd(first_bytes)) return Format::kZstd;
  if (is_tar(first_bytes)) return Format::kTar;
  return std::nullopt;
}

std::optional<Format> format_of(std::string_view content) {
  if (const auto format = format_by_signature(content)) return format;
  return ends_as_zip(content) ? std::optional(Format::kZip) : std::nullopt;
}

std::size_t number_at(std::string_view bytes, std::size_t at) {
  if (at + 2 > bytes.size()) return 0;
  return static_cast<unsigned char>(bytes[at]) + std::size_t{256} * static_cast<unsigned char>(bytes[at + 1]);
}

Refusal damaged(Format format) {
  constexpr std::array kFormatNames{"gzip", "bzip2", "xz", "zstd", "tar", "zip"};
  return Refusal(fmt::format("The file holds {} data that is truncated, damaged or of a kind that cannot be read.",
                             kFormatNames.at(static_cast<std::size_t>(format))));
}

std::string_view without_padding(std::string_view bytes) {
  return bytes.substr(skip(bytes, 0, [](char c) { return c == '\0'; }));
}

void Meter::add_member() {
  if (left_.members == 0) throw Refusal(fmt::format("The file has more than {} members.", kFileExpansion.members));
  --left_.members;
  if (shared_ == nullptr) return;
  if (shared_->members == 0) {
    throw Refusal(fmt::format("The job's files together have more than {} members.", kJobExpansion.members));
  }
  --shared_->members;
}

void Meter::expect(std::size_t bytes) const {
  if (bytes > left_.bytes) {
    throw Refusal(fmt::format("The file expands to more than {} MiB.", kFileExpansion.bytes >> 20));
  }
  if (shared_ != nullptr && bytes > shared_->bytes) {
    throw Refusal(fmt::format("The job's files together expand to more than {} MiB.", kJobExpansion.bytes >> 20));
  }
}

void Meter::append(std::string& content, std::string_view bytes) {
  expect(bytes.size());
  left_.bytes -= bytes.size();
  if (shared_ != nullptr) shared_->bytes -= bytes.size();
  content += bytes;
}

}  // namespace glovebox::scrubber
