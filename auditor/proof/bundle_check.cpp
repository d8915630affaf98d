#include "auditor/proof/bundle_check.h"

#include <algorithm>

#include "auditor/json_view.h"
#include "auditor/proof/merkle.h"
#include "core/crypto.h"
#include "core/encoding.h"

namespace glovebox::auditor {
namespace {

// A member that is repeated or unknown would be text that a reader sees and that nothing vouches for.
void require_members(const JsonView& line, std::initializer_list<std::string_view> names) {
  if (line.members().size() != names.size()) throw Malformed();
  if (std::ranges::any_of(names, [&](std::string_view name) { return line[name].is_null(); })) throw Malformed();
}

std::string decode(const JsonView& value) {
  auto bytes = from_base64(value.text());
  if (!bytes) throw Malformed();
  return std::move(*bytes);
}

bool truth(const JsonView& value) {
  const std::string spelled = value.jsonb();
  if (spelled != "true" && spelled != "false") throw Malformed();
  return spelled == "true";
}

}  // namespace

void Manifest::add(std::string_view hash) {
  ++records;
  digest = sha256({digest, hash});
}

bool carries_payloads(BundleType type, bool with_payloads, std::string_view kind) {
  return type == BundleType::kExport &&
         (with_payloads || kind == name_of(Kind::kConfiguration) || kind == name_of(Kind::kExport));
}

Expected<void> BundleCheck::take(std::string_view line) {
  if (line.size() > kLongestBundleLine) return fail("the line is too long");
  try {
    const JsonDocument document(line);
    if (!has_header_) return take_header(document.root());
    return document.root()["payload"].is_null() ? take_record(document.root()) : take_payload(document.root());
  } catch (const Malformed&) {
    return has_header_ ? fail("the line is not in the bundle format") : fail("it does not start as a bundle does");
  }
}

Expected<void> BundleCheck::take_header(const JsonView& line) {
  if (const std::int64_t version = line.at("bundle").integer(); version != kBundleVersion) {
    return fail("the bundle is of version {}, and this program reads version {}", version, kBundleVersion);
  }
  require_members(line, {"bundle", "type", "payloads", "checkpoint"});
  const auto type = from_name<BundleType>(line.at("type").text());
  summary_.payloads = truth(line.at("payloads"));
  if (!type || (*type == BundleType::kProof && summary_.payloads)) throw Malformed();
  summary_.type = *type;
  auto checkpoint = open_checkpoint(line.at("checkpoint").text(), keys_);
  if (!checkpoint) return fail("the checkpoint cannot be trusted: {}", checkpoint.error().message);
  summary_.checkpoint = std::move(*checkpoint);
  has_header_ = true;
  return {};
}

Expected<void> BundleCheck::take_record(const JsonView& line) {
  require_members(line, {"seq", "body", "proof"});
  if (auto ended = end_record(); !ended) return ended;
  const std::int64_t seq = line.at("seq").integer();
  if (has_own_record_) return fail("record {} comes after the export record", seq);
  if (seq <= seq_) return fail("record {} is repeated or out of order", seq);
  seq_ = seq;

  const std::string_view text = line.at("body").text();
  const std::string hash = hash_of(text);
  std::vector<std::string> proof;
  for (const JsonView& node : line.at("proof").items()) proof.push_back(decode(node));
  if (std::ranges::any_of(proof, [](const std::string& node) { return node.size() != kHashBytes; }) ||
      !proves_inclusion(hash, seq, summary_.checkpoint.size, proof, summary_.checkpoint.root)) {
    return fail("record {} is not proved to be in the log that the checkpoint signed", seq);
  }

  const JsonDocument document(text);
  const JsonView body = document.root();
  const JsonView facts = body.at("facts");
  body.require_distinct_names();
  if (body.at("version").integer() != kFormatVersion) return fail("record {} is of an unknown version", seq);
  if (body.at("seq").integer() != seq) return fail("record {} was written for another place", seq);
  const std::string_view kind_name = body.at("kind").text();
  const auto kind = from_name<Kind>(kind_name);
  if ((!kind || needs_signature(*kind)) && check_signature(text, keys_) != Signed::kWell) {
    return fail("record {} needs a signature by one of the public keys, and has none", seq);
  }
  if (carries_payloads(summary_.type, summary_.payloads, kind_name)) {
    for (const auto& [name, digest] : body.at("payloads").members()) awaited_.emplace(name, digest.text());
  }

  if (summary_.type == BundleType::kExport && kind == Kind::kExport) return take_own_record(body);
  manifest_.add(hash);
  if (summary_.type == BundleType::kProof) return require_one_execution(facts);
  if (kind == Kind::kErasure) {
    for (const JsonView& range : facts.at("records").items()) {
      const std::vector<JsonView> ends = range.items();
      if (ends.size() != 2) throw Malformed();
      excuse(ends[0].integer(), ends[1].integer());
    }
  }
  return {};
}

Expected<void> BundleCheck::take_own_record(const JsonView& body) {
  const JsonView facts = body.at("facts");
  if (const std::int64_t listed = facts.at("records").integer(); listed != manifest_.records) {
    return fail("the export record counts {} records, and the bundle holds {}", listed, manifest_.records);
  }
  if (facts.at("digest").text() != to_hex(manifest_.digest)) {
    return fail("the records are not those that the export record lists");
  }
  if (truth(facts.at("payloads")) != summary_.payloads) {
    return fail("the header and the export record differ on whether payloads are included");
  }
  summary_.seq = seq_;
  summary_.time_us = body.at("time_us").integer();
  summary_.matched = facts.at("matched").integer();
  has_own_record_ = true;
  return {};
}

// Or an export that was cut down could pass as a proof.
Expected<void> BundleCheck::require_one_execution(const JsonView& facts) {
  if (!facts["agent_id"].is_text() || !facts["id"].is_text()) return fail("record {} is not of an execution", seq_);
  if (manifest_.records == 1) {
    summary_.agent_id = facts.at("agent_id").text();
    summary_.id = facts.at("id").text();
  }
  if (facts.at("agent_id").text() != summary_.agent_id || facts.at("id").text() != summary_.id) {
    return fail("record {} is of another execution", seq_);
  }
  return {};
}

Expected<void> BundleCheck::take_payload(const JsonView& line) {
  const bool is_text = !line["text"].is_null();
  require_members(line, {"payload", "salt", is_text ? "text" : "base64"});
  const auto awaited = awaited_.find(line.at("payload").text());
  if (awaited == awaited_.end()) return fail("a payload after record {} is repeated, or does not belong there", seq_);
  const Payload payload = {decode(line.at("salt")),
                           is_text ? std::string(line.at("text").text()) : decode(line.at("base64"))};
  // With a salt of any length, bytes could be moved between it and the content.
  if (payload.salt.size() != kSaltBytes || digest_of(payload) != awaited->second) {
    return fail("payload {} of record {} does not match its digest", awaited->first, seq_);
  }
  if (has_own_record_ && awaited->first == "act") summary_.act = payload.content;
  if (has_own_record_ && awaited->first == "selector") summary_.selector = payload.content;
  awaited_.erase(awaited);
  has_payload_ = true;
  return {};
}

Expected<void> BundleCheck::end_record() {
  const bool had_payload = std::exchange(has_payload_, false);
  if (awaited_.empty()) return {};
  // An erasure takes all of a record's payloads.
  if (had_payload) return fail("payload {} of record {} is missing", awaited_.begin()->first, seq_);
  awaited_.clear();
  ++summary_.erased;
  const auto before = bare_.extract(seq_ - 1);
  bare_[seq_] = before ? before.mapped() : seq_;
  return {};
}

void BundleCheck::excuse(std::int64_t first, std::int64_t last) {
  if (first > last) throw Malformed();
  for (auto run = bare_.lower_bound(first); run != bare_.end() && run->second <= last;) {
    if (run->second < first) bare_[first - 1] = run->second;
    if (run->first > last) {
      run->second = last + 1;
      break;
    }
    run = bare_.erase(run);
  }
}

Expected<BundleSummary> BundleCheck::finish() {
  if (!has_header_) return fail("it is empty");
  if (const auto ended = end_record(); !ended) return pass_on(ended);
  if (summary_.type == BundleType::kExport && !has_own_record_) return fail("it ends before its export record");
  if (summary_.type == BundleType::kProof && manifest_.records == 0) return fail("it holds no record");
  if (!bare_.empty()) {
    return fail("the payloads of record {} are missing, and no signed erasure lists it", bare_.begin()->second);
  }
  summary_.records = manifest_.records;
  return summary_;
}

}  // namespace glovebox::auditor
