#include "scrubber/files.h"

#include <map>
#include <set>

#include "core/error.h"
#include "scrubber/archive/compression.h"
#include "scrubber/archive/members.h"
#include "scrubber/archive/office.h"
#include "scrubber/characters.h"

namespace glovebox::scrubber {
namespace {

constexpr const char* kFailed = "The file could not be scrubbed.";

// Whether a marker would shift offsets or break an encoding. A PDF may be all ASCII and still holds offsets.
bool is_binary(std::string_view content) {
  return content.starts_with("%PDF-") ||
         std::ranges::any_of(content, [](char c) { return is_control(c) && !is_one_of(c, "\t\n\r\f\v\a\b\x1b"); });
}

// Gives members their scrubbed names. Two names can read alike once scrubbed, and one member would hide the other.
class Renamer {
 public:
  explicit Renamer(const std::vector<Member>& members) {
    for (const Member& member : members) taken_.insert(member.name);
  }

  void rename(Member& member, const std::string& scrubbed) {
    const auto [entry, is_new] = names_.try_emplace(member.name, scrubbed);
    while (is_new && !taken_.insert(entry->second).second) {
      entry->second = fmt::format("{} ({})", scrubbed, ++repeats_[scrubbed] + 1);
    }
    member.name = entry->second;
  }

  // For a link to a member that came before.
  [[nodiscard]] std::string follow(const std::string& target, const std::string& scrubbed) const {
    const auto entry = names_.find(target);
    return entry == names_.end() ? scrubbed : entry->second;
  }

 private:
  std::set<std::string> taken_;
  std::map<std::string, std::string> names_;
  std::map<std::string, std::size_t> repeats_;
};

// Each step gives what is to replace its input, or nothing if that holds no secret. Each throws Refusal.
class FileRewriter {
 public:
  FileRewriter(const Rewrite& rewrite, Expansion* shared) : rewrite_(rewrite), meter_(shared) {}

  // `depth` is the number of containers around `content`.
  std::optional<std::string> file(std::string_view content, int depth) {
    const std::optional<Format> format = format_of(content);
    if (!format) return plain(content, depth);
    if (depth == kDeepestNesting) {
      throw Refusal(fmt::format("The file nests archives or compression more than {} deep.", kDeepestNesting));
    }
    if (*format == Format::kTar || *format == Format::kZip) return archive(*format, content, depth + 1);
    return compressed(*format, content, depth + 1);
  }

 private:
  std::optional<std::string> text(std::string_view content, Counting counting = Counting::kOn) {
    if (content.empty()) return std::nullopt;
    std::optional<std::string> out = rewrite_(content, counting);
    if (!out) throw Refusal(kFailed);
    if (*out == content) return std::nullopt;
    return out;
  }

  std::optional<std::string> plain(std::string_view content, int depth) {
    std::optional<std::string> out = text(content);
    if (!out || !is_binary(content)) return out;
    throw Refusal(depth == 0 ? "The file holds a secret, and is in a binary format that a rewrite would damage."
                             : "The file holds a secret in a binary member that a rewrite would damage.");
  }

  // A rebuilt container has neither part, so a secret in one is removed by rebuilding.
  bool holds_secret(const Leftovers& leftovers, int depth) {
    const bool in_metadata = text(leftovers.metadata).has_value();
    const std::string_view rest = leftovers.trailing;
    return (format_of(rest) ? file(rest, depth) : text(rest)).has_value() || in_metadata;
  }

  std::optional<std::string> compressed(Format format, std::string_view content, int depth) {
    const Decompressed inner = decompress(format, content, meter_);
    const bool in_leftovers = holds_secret(inner.leftovers, depth);
    const std::optional<std::string> out = file(inner.content, depth);
    if (!out && !in_leftovers) return std::nullopt;
    return compress(format, out ? *out : inner.content);
  }

  std::optional<std::string> archive(Format format, std::string_view content, int depth) {
    Unpacked unpacked = unpack(format, content, meter_);
    Renamer renamer(unpacked.members);
    bool changed = false;
    for (Member& member : unpacked.members) {
      const bool is_xml = format == Format::kZip && is_xml_part(member.name);
      if (scrub_labels(member, renamer)) {
        changed = true;
      } else {
        unpacked.leftovers.metadata.append(member.header).push_back('\n');
      }
      std::optional<std::string> out = file(member.content(), depth);
      if (is_xml) check_xml(member.content(), out);
      if (out) {
        member.unpacked = std::move(out);
        changed = true;
      }
    }
    if (!holds_secret(unpacked.leftovers, depth) && !changed) return std::nullopt;
    if (unpacked.has_prefix) throw Refusal("The file holds a secret, and is a zip archive joined to other data.");
    return pack(format, std::move(unpacked.members));
  }

  bool scrub_labels(Member& member, Renamer& renamer) {
    const auto name = text(member.name);
    const auto link = text(member.link);
    const auto user = text(member.user);
    const auto group = text(member.group);
    if (name) renamer.rename(member, *name);
    if (link) member.link = renamer.follow(member.link, *link);
    if (user) member.user = *user;
    if (group) member.group = *group;
    return name || link || user || group;
  }

  // The text that a reader of the document sees must have lost just what it would lose if scrubbed by itself.
  void check_xml(std::string_view xml, const std::optional<std::string>& rewritten) {
    if (rewritten && !is_well_formed(*rewritten) && is_well_formed(xml)) {
      throw Refusal("The file holds a secret in XML that a rewrite would leave malformed.");
    }
    const std::optional<std::string> wanted = text(text_of_runs(xml), Counting::kOff);
    if (!wanted) return;
    const std::string shown = text_of_runs(rewritten ? *rewritten : xml);
    if (rewritten && same_but_for_rules(shown, *wanted)) return;
    text(shown);  // to count what is still there
    throw Refusal("The file holds a secret that is split across runs of a document's text.");
  }

  const Rewrite& rewrite_;
  Meter meter_;
};

}  // namespace

bool is_container(std::string_view first_bytes) { return format_by_signature(first_bytes).has_value(); }

RewrittenFile rewrite_file(std::string_view content, const Rewrite& rewrite, Expansion* shared) {
  try {
    std::optional<std::string> out = FileRewriter(rewrite, shared).file(content, 0);
    return {out ? std::move(*out) : std::string(content), {}};
  } catch (const Refusal& refusal) {
    return {{}, refusal.what()};
  } catch (...) {
    return {{}, kFailed};
  }
}

}  // namespace glovebox::scrubber
