#pragma once

#include <string>
#include <utility>
#include <vector>

#include "auditor/record.h"

namespace glovebox::auditor {

// What there is to count in a `finished` or `held` record. Every string is a word of our own, or a rule's id.
struct Summary {
  std::string status;
  std::vector<std::pair<std::string, std::int64_t>> redactions;  // by rule
  std::vector<std::pair<std::string, std::string>> alerts;       // rule and severity
};

Summary summarise(const Record& record);

}  // namespace glovebox::auditor
