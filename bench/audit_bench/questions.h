// What compliance staff ask, put to the functions behind `audit list` and `audit show`.
#pragma once

#include <string_view>
#include <vector>

#include "store/database.h"

namespace glovebox::bench {

struct Answered {
  std::string_view question;
  double median_ms = 0;
};

// Throws Failure if an answer does not have the rows that the workload gives it.
std::vector<Answered> time_questions(store::Database& database);

}  // namespace glovebox::bench
