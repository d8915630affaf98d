// Verifies a bundle, a line at a time, with nothing but public keys.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "auditor/proof/checkpoint.h"
#include "auditor/record.h"

namespace glovebox::auditor {

class JsonView;

inline constexpr int kBundleVersion = 1;
inline constexpr std::size_t kLongestBundleLine = std::size_t{256} << 20;

enum class BundleType { kExport, kProof };
constexpr auto names_of(BundleType /*tag*/) { return names("export", "proof"); }

// What an export record says of the records before it in its bundle.
struct Manifest {
  std::int64_t records = 0;
  std::string digest = std::string(kHashBytes, '\0');

  void add(std::string_view hash);
};

// Whether a bundle holds the payloads of a record of this kind.
bool carries_payloads(BundleType type, bool with_payloads, std::string_view kind);

struct BundleSummary {
  BundleType type = BundleType::kExport;
  bool payloads = false;
  Checkpoint checkpoint;
  std::int64_t records = 0;  // but for the export record
  std::int64_t erased = 0;   // those whose payloads would be here but for an erasure

  // Of a proof.
  std::string agent_id;
  std::string id;

  // Of an export, from its own record.
  std::int64_t seq = 0;
  std::int64_t time_us = 0;
  std::int64_t matched = 0;
  std::string act;  // JSON, as is the next
  std::string selector;
};

// Of no use after its first error.
class BundleCheck {
 public:
  explicit BundleCheck(PublicKeys keys) : keys_(std::move(keys)) {}

  Expected<void> take(std::string_view line);
  Expected<BundleSummary> finish();

 private:
  Expected<void> take_header(const JsonView& line);
  Expected<void> take_record(const JsonView& line);
  Expected<void> take_payload(const JsonView& line);
  Expected<void> take_own_record(const JsonView& body);
  Expected<void> require_one_execution(const JsonView& facts);
  Expected<void> end_record();
  void excuse(std::int64_t first, std::int64_t last);

  PublicKeys keys_;
  BundleSummary summary_;
  Manifest manifest_;
  bool has_header_ = false;
  bool has_own_record_ = false;

  std::int64_t seq_ = -1;
  std::map<std::string, std::string, std::less<>> awaited_;  // the digests of its payloads that are still to come
  bool has_payload_ = false;

  // Runs of records that came without their payloads, and that no erasure has listed yet: the first, by the last.
  std::map<std::int64_t, std::int64_t> bare_;
};

}  // namespace glovebox::auditor
