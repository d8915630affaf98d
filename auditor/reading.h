// A record with its JSON parsed. Private to this folder.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "auditor/record.h"
#include "core/finding.h"
#include "core/scrubbed.h"

namespace glovebox::auditor {

using Json = nlohmann::ordered_json;

// The token that makes `Scrubbed` of stored text. Only a Reading has one, and a record holds nothing raw.
class RestoredFromStorage {
  friend class Reading;
  RestoredFromStorage() = default;
};

// Looks into a JSON value that may have been erased: whatever is not there is null.
const Json& at(const Json& object, std::string_view name);
const Json& at(const Json& array, std::size_t index);

// Borrows its record. Reading a damaged record, here or through its members, throws a Json::exception.
class Reading {
 public:
  explicit Reading(const Record& source);

  const Record& record;
  const Json body;
  const Json& facts;
  const Json request;  // the payloads of these names, or null
  const Json outcome;

  [[nodiscard]] bool is(Kind kind) const { return body.at("kind") == name_of(kind); }
  [[nodiscard]] std::int64_t time_us() const { return body.at("time_us").get<std::int64_t>(); }
  // Empty if there is none.
  [[nodiscard]] std::string_view payload(std::string_view name) const;

  // Each finding's facts, with its details.
  [[nodiscard]] Json findings() const;
  // The indexes of the findings that are alerts, and the id of one.
  [[nodiscard]] std::vector<std::size_t> alerts() const;
  [[nodiscard]] std::string alert_id(std::size_t finding) const;

  // For a document made of stored records alone.
  [[nodiscard]] static Scrubbed restore(const Json& document);
  // For a checkpoint, which holds only the log's name, a number and digests.
  [[nodiscard]] static Scrubbed restore_note(std::string_view note) {
    return {RestoredFromStorage(), std::string(note)};
  }
};

}  // namespace glovebox::auditor
