#include "auditor/proof/checkpoint.h"

#include <algorithm>
#include <charconv>

#include "auditor/record.h"
#include "core/encoding.h"
#include "core/text.h"

namespace glovebox::auditor {
namespace {

constexpr std::string_view kSignatureStart = "\u2014 ";
constexpr std::size_t kLongestNote = 16 << 10;

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(text.size(), line.size() + 1));
  return line;
}

Expected<void> check_signatures(std::string_view text, std::string_view signatures, const PublicKeys& keys) {
  bool trusted = false;
  while (!signatures.empty()) {
    const std::string_view line = take_line(signatures);
    const std::size_t space = line.rfind(' ');
    if (!line.starts_with(kSignatureStart) || space < kSignatureStart.size()) return fail("it is not a signed note");
    PublicKeys named = keys;
    const std::string_view name = line.substr(kSignatureStart.size(), space - kSignatureStart.size());
    std::erase_if(named.keys, [&](const PublicKey& key) { return key.name != name; });
    if (named.keys.empty()) continue;
    const Signed verdict = named.check(text, from_base64(line.substr(space + 1)).value_or(""));
    if (verdict == Signed::kBadly) return fail("its signature does not match it");
    trusted = trusted || verdict == Signed::kWell;
  }
  if (!trusted) return fail("none of the public keys signed it");
  return {};
}

}  // namespace

Checkpoint sign_checkpoint(const KeyRing& keys, std::string origin, std::int64_t size, std::string root) {
  const std::string text = fmt::format("{}\n{}\n{}\n", origin, size, to_base64(root));
  std::string note = fmt::format("{}\n{}{} {}\n", text, kSignatureStart, keys.log_name(), to_base64(keys.sign(text)));
  return {std::move(origin), size, std::move(root), std::move(note)};
}

Expected<Checkpoint> open_checkpoint(std::string_view note, const PublicKeys& keys) {
  if (note.size() > kLongestNote) return fail("it is too long for a checkpoint");
  Checkpoint checkpoint{.note = std::string(trim(without_bom(note))) + "\n"};
  std::erase(checkpoint.note, '\r');
  const std::string_view whole = checkpoint.note;
  const std::size_t blank = whole.rfind("\n\n");
  if (blank == std::string_view::npos) return fail("it is not a signed note");
  std::string_view text = whole.substr(0, blank + 1);
  if (const auto checked = check_signatures(text, whole.substr(blank + 2), keys); !checked) return pass_on(checked);

  checkpoint.origin = take_line(text);
  const std::string_view size = take_line(text);
  std::from_chars(size.begin(), size.end(), checkpoint.size);
  checkpoint.root = from_base64(take_line(text)).value_or("");
  if (checkpoint.size < 0 || std::to_string(checkpoint.size) != size || checkpoint.root.size() != kHashBytes) {
    return fail("it is a signed note, but not a checkpoint");
  }
  return checkpoint;
}

std::optional<Checkpoint> latest_stored_checkpoint(store::Transaction& transaction, const PublicKeys& keys) {
  const store::Rows rows = transaction.query("SELECT note FROM audit.checkpoints ORDER BY size DESC LIMIT 1");
  if (rows.empty()) return std::nullopt;
  auto opened = open_checkpoint(rows[0].text(0), keys);
  return opened ? std::optional(std::move(*opened)) : std::nullopt;
}

}  // namespace glovebox::auditor
