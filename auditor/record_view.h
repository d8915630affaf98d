// A record as the writer and the verifier read it, where speed counts. Private to this folder.
#pragma once

#include <string_view>
#include <vector>

#include "auditor/json_view.h"
#include "auditor/record.h"

namespace glovebox::auditor {

// Borrows its record. Reading a damaged record, here or through its members, throws Malformed.
class RecordView {
 public:
  // `parsed_body` is of `source.body`, and must outlive this object too.
  RecordView(const Record& source, const JsonDocument& parsed_body);

  [[nodiscard]] bool is(Kind wanted) const { return kind == name_of(wanted); }
  // Empty if there is none.
  [[nodiscard]] std::string_view payload(std::string_view name) const;

  // The payloads of these names, or null.
  [[nodiscard]] JsonView request() const { return request_.root(); }
  [[nodiscard]] JsonView outcome() const { return outcome_.root(); }

  const Record& record;
  const JsonView facts;
  const std::string_view kind;
  const std::int64_t time_us;
  const std::vector<std::size_t> alerts;  // the indexes of the findings that are alerts

 private:
  JsonDocument request_;
  JsonDocument outcome_;
};

}  // namespace glovebox::auditor
