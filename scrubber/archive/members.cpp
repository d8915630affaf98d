#include "scrubber/archive/members.h"

#include <set>

#include "core/text.h"
#include "scrubber/archive/library.h"
#include "scrubber/characters.h"

namespace glovebox::scrubber {
namespace {

std::string or_empty(const char* text) { return text == nullptr ? "" : text; }

Member describe(archive_entry* entry) {
  const char* const hard_link = archive_entry_hardlink(entry);
  return {.name = archive_entry_pathname(entry),
          .link = or_empty(hard_link != nullptr ? hard_link : archive_entry_symlink(entry)),
          .user = or_empty(archive_entry_uname(entry)),
          .group = or_empty(archive_entry_gname(entry)),
          .is_hard_link = hard_link != nullptr,
          .mode = archive_entry_mode(entry),
          .uid = archive_entry_uid(entry),
          .gid = archive_entry_gid(entry),
          .modified = archive_entry_mtime(entry),
          .device = archive_entry_rdev(entry)};
}

Entry entry_for(const Member& member) {
  Entry owner = new_entry();
  archive_entry* const entry = owner.get();
  archive_entry_copy_pathname(entry, member.name.c_str());
  archive_entry_set_mode(entry, member.mode);
  if (member.is_hard_link) {
    archive_entry_copy_hardlink(entry, member.link.c_str());
  } else if (!member.link.empty()) {
    archive_entry_copy_symlink(entry, member.link.c_str());
  }
  archive_entry_copy_uname(entry, member.user.c_str());
  archive_entry_copy_gname(entry, member.group.c_str());
  archive_entry_set_uid(entry, member.uid);
  archive_entry_set_gid(entry, member.gid);
  archive_entry_set_mtime(entry, member.modified, 0);
  archive_entry_set_rdev(entry, member.device);
  return owner;
}

// Returns the member's bytes in the archive. Content is copied only if it differs from them, compressed or sparse.
std::string_view read_content(ArchiveReader& reader, std::string_view bytes, Member& member, Meter& meter) {
  const std::size_t begin = reader.position();
  member.stored = bytes.substr(begin, 0);
  for (auto piece = reader.next_piece(); !piece.empty(); piece = reader.next_piece()) {
    if (!member.unpacked && bytes.substr(begin + member.stored.size()).starts_with(piece)) {
      member.stored = bytes.substr(begin, member.stored.size() + piece.size());
      continue;
    }
    if (!member.unpacked) meter.append(member.unpacked.emplace(), member.stored);
    meter.append(*member.unpacked, piece);
  }
  return member.unpacked ? bytes.substr(begin, reader.position() - begin) : member.stored;
}

// Sets the fields of a zip's headers apart, as a comment follows a name with nothing between. Leaves out the names and
// link targets of `members`, which are scanned by themselves.
std::string zip_metadata(std::string_view rest, const std::vector<Member>& members) {
  std::set<std::string_view> labels;
  for (const Member& member : members) labels.insert({member.name, member.link});
  std::string metadata;
  const auto take = [&](std::size_t size) {
    const std::string_view field = rest.substr(0, size);
    rest.remove_prefix(field.size());
    if (!labels.contains(field)) metadata.append(field).push_back('\n');
  };
  std::size_t headers = 0;
  while (!rest.empty()) {
    const std::string_view record = rest;
    if (record.starts_with(kZipMemberSignature)) {
      for (const std::size_t size : {std::size_t{30}, number_at(record, 26), number_at(record, 28)}) take(size);
      const std::size_t link_size = number_at(record, 22);
      if (labels.contains(rest.substr(0, link_size))) take(link_size);
      ++headers;
    } else if (record.starts_with("PK\1\2")) {
      take(46);
      for (const std::size_t length_at : {28, 30, 32}) take(number_at(record, length_at));
    } else if (record.starts_with("PK\5\6")) {
      take(22);
    } else {
      std::size_t end = rest.find("PK", 1);
      while (end != kNowhere && !is_one_of(peek(rest, end + 2), "\1\3\5")) end = rest.find("PK", end + 1);
      take(end);
    }
  }
  if (headers > members.size()) throw Refusal("The file holds a zip member that the archive's index does not list.");
  return metadata;
}

}  // namespace

Unpacked unpack(Format format, std::string_view bytes, Meter& meter) {
  const bool is_zip = format == Format::kZip;
  ArchiveReader reader(format, bytes);
  Unpacked out{.has_prefix = is_zip && !bytes.starts_with(kZipMemberSignature)};
  std::string between;  // a zip without its members' content
  std::size_t covered = 0;
  while (archive_entry* const entry = reader.next_entry()) {
    meter.add_member();
    if (archive_entry_is_encrypted(entry) != 0)
      throw Refusal("The file has an encrypted member, which cannot be read.");
    if (reader.position() < covered) throw damaged(format);
    Member& member = out.members.emplace_back(describe(entry));
    member.is_compressed = is_zip && !contains(or_empty(archive_format_name(reader.handle())), "uncompressed");
    const bool is_sparse = archive_entry_sparse_count(entry) > 0;
    const auto size = static_cast<std::size_t>(archive_entry_size(entry));
    if (member.is_compressed || is_sparse) meter.expect(size);

    const std::string_view header = bytes.substr(covered, reader.position() - covered);
    covered += header.size() + read_content(reader, bytes, member, meter).size();
    if (is_zip) {
      between += header;
    } else {
      member.header = header;
    }
    // A hole at the end of a sparse file is not read.
    if (const std::size_t read = member.content().size(); is_sparse && read < size) {
      if (!member.unpacked) member.unpacked.emplace(member.stored);
      meter.append(*member.unpacked, std::string(size - read, '\0'));
    }
  }
  if (is_zip) {
    out.leftovers.metadata = zip_metadata(between.append(bytes.substr(covered)), out.members);
    return out;
  }
  // libarchive takes a tar that stops between two members for a whole one.
  const std::size_t end =
      bytes.find(std::string(kTarBlock, '\0'), covered + (kTarBlock - covered % kTarBlock) % kTarBlock);
  if (end == kNowhere) throw damaged(format);
  out.leftovers.metadata.append(bytes.substr(covered, end - covered)).push_back('\n');
  out.leftovers.trailing = without_padding(bytes.substr(end));
  return out;
}

std::string pack(Format format, std::vector<Member> members) {
  ArchiveWriter writer(format);
  for (Member& member : members) {
    if (format == Format::kZip) {
      member.name = repair_utf8(member.name);  // which the archive will declare it to be
      writer.set_deflating(member.is_compressed);
    }
    writer.add(entry_for(member), member.content());
    member.unpacked.reset();
  }
  return writer.finish();
}

}  // namespace glovebox::scrubber
