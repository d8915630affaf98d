#include "pipeline/media_type.h"

#include <algorithm>
#include <span>

#include "core/text.h"

namespace glovebox::pipeline {
namespace {

using namespace std::string_view_literals;

struct Signature {
  std::string_view bytes;
  std::string_view type;
  std::size_t offset = 0;
};

constexpr Signature kSignatures[] = {
    {"\x89PNG\r\n\x1A\n", "image/png"},
    {"\xFF\xD8\xFF", "image/jpeg"},
    {"GIF87a", "image/gif"},
    {"GIF89a", "image/gif"},
    {"WEBPVP8", "image/webp", 8},
    {"WAVEfmt ", "audio/wav", 8},
    {"%PDF-", "application/pdf"},
    {"\x1F\x8B", "application/gzip"},
    {"ustar\0"sv, "application/x-tar", 257},
    {"ustar  \0"sv, "application/x-tar", 257},
    {"SQLite format 3\0"sv, "application/vnd.sqlite3"},
    {"PAR1\x15", "application/vnd.apache.parquet"},
};

struct Suffix {
  std::string_view ending;
  std::string_view type;
};

constexpr Suffix kTextSuffixes[] = {
    {".csv", "text/csv"},          {".tsv", "text/tab-separated-values"},
    {".json", "application/json"}, {".jsonl", "application/jsonl"},
    {".html", "text/html"},        {".md", "text/markdown"},
    {".svg", "image/svg+xml"},     {".xml", "application/xml"},
    {".yaml", "application/yaml"}, {".yml", "application/yaml"},
    {".js", "text/javascript"},    {".py", "text/x-python"},
};

constexpr Suffix kZipSuffixes[] = {
    {".xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"},
    {".docx", "application/vnd.openxmlformats-officedocument.wordprocessingml.document"},
    {".pptx", "application/vnd.openxmlformats-officedocument.presentationml.presentation"},
};

std::string_view narrowed(std::string_view path, std::span<const Suffix> suffixes, std::string_view otherwise) {
  const std::string name = lower_ascii(path);
  const auto found = std::ranges::find_if(suffixes, [&](const Suffix& each) { return name.ends_with(each.ending); });
  return found == suffixes.end() ? otherwise : found->type;
}

}  // namespace

std::string_view media_type(std::string_view path, std::string_view content) {
  for (const auto& [bytes, type, offset] : kSignatures) {
    if (content.substr(std::min(offset, content.size())).starts_with(bytes)) return type;
  }
  if (content.starts_with("PK\x03\x04")) return narrowed(path, kZipSuffixes, "application/zip");
  const bool is_text =
      content.substr(0, 8192).find('\0') == std::string_view::npos && is_utf8(utf8_head(content, 8192));
  return is_text ? narrowed(path, kTextSuffixes, "text/plain") : "application/octet-stream";
}

}  // namespace glovebox::pipeline
