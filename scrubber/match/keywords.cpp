#include "scrubber/match/keywords.h"

#include <hs.h>

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <new>

#include "core/error.h"

namespace glovebox::scrubber {
namespace {

void require(hs_error_t code, std::string_view action) {
  if (code != HS_SUCCESS) throw Failure(fmt::format("Hyperscan could not {} (error {})", action, code));
}

// Hyperscan 5.4.0's own interface for literals can fail a scan without reporting a match.
std::string as_pattern(std::string_view literal) {
  std::string pattern;
  for (const char c : literal) pattern += fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
  return pattern;
}

hs_database* compile(std::span<const Keyword> keywords) {
  std::vector<std::string> patterns;
  std::vector<const char*> pointers;
  std::vector<unsigned> flags;
  std::vector<unsigned> ids;
  patterns.reserve(keywords.size());
  for (const Keyword& keyword : keywords) {
    pointers.push_back(patterns.emplace_back(as_pattern(keyword.text)).c_str());
    flags.push_back(keyword.any_case ? HS_FLAG_CASELESS : 0);
    ids.push_back(static_cast<unsigned>(ids.size()));
  }
  hs_database* database = nullptr;
  hs_compile_error_t* error = nullptr;
  const hs_error_t code = hs_compile_multi(pointers.data(), flags.data(), ids.data(), static_cast<unsigned>(ids.size()),
                                           HS_MODE_BLOCK, nullptr, &database, &error);
  // The message is dropped, since a keyword may be part of a known secret.
  hs_free_compile_error(error);
  require(code, "compile the keywords");
  return database;
}

int on_hit(unsigned id, unsigned long long /*from*/, unsigned long long to, unsigned /*flags*/, void* hits) noexcept {
  try {
    static_cast<std::vector<KeywordHit>*>(hits)->push_back({id, static_cast<std::uint32_t>(to)});
    return 0;
  } catch (const std::bad_alloc&) {
    return 1;  // fails the scan, where an exception would have to cross C frames
  }
}

}  // namespace

void KeywordIndex::Free::operator()(hs_database* database) const { hs_free_database(database); }
void KeywordIndex::Free::operator()(hs_scratch* scratch) const { hs_free_scratch(scratch); }

KeywordIndex::KeywordIndex(std::span<const Keyword> keywords, std::string_view serialized) {
  require(hs_valid_platform(), "run on this CPU");
  hs_database* loaded = nullptr;
  hs_platform_info_t host{};
  require(hs_populate_platform(&host), "examine this CPU");
  // A library built for several CPUs accepts a database for any of them, so the features are compared here.
  const std::string prefix = fmt::format("{:x}:", host.cpu_features);
  if (serialized.starts_with(prefix)) {
    serialized.remove_prefix(prefix.size());
    precompiled_ = hs_deserialize_database(serialized.data(), serialized.size(), &loaded) == HS_SUCCESS;
  }
  database_.reset(precompiled_ ? loaded : compile(keywords));
  hs_scratch* scratch = nullptr;
  require(hs_alloc_scratch(database_.get(), &scratch), "allocate scratch space");
  model_scratch_.reset(scratch);
}

std::string KeywordIndex::serialize() const {
  hs_platform_info_t host{};
  require(hs_populate_platform(&host), "examine this CPU");
  char* bytes = nullptr;
  std::size_t size = 0;
  require(hs_serialize_database(database_.get(), &bytes, &size), "serialize the keywords");
  const std::unique_ptr<char, void (*)(void*)> owner(bytes, std::free);
  return fmt::format("{:x}:{}", host.cpu_features, std::string_view(bytes, size));
}

KeywordSearch::KeywordSearch(const KeywordIndex& index) : database_(index.database_.get()) {
  hs_scratch* scratch = nullptr;
  require(hs_clone_scratch(index.model_scratch_.get(), &scratch), "allocate scratch space");
  scratch_.reset(scratch);
}

std::vector<KeywordHit> KeywordSearch::hits(std::string_view text) {
  std::vector<KeywordHit> found;
  if (text.empty()) return found;
  if (text.size() > std::numeric_limits<std::uint32_t>::max()) throw Failure("the text is too long for one scan");
  require(hs_scan(database_, text.data(), static_cast<unsigned>(text.size()), 0, scratch_.get(), on_hit, &found),
          "scan");
  if (!std::ranges::is_sorted(found, {}, &KeywordHit::end)) std::ranges::sort(found, {}, &KeywordHit::end);
  return found;
}

}  // namespace glovebox::scrubber
