// The filter options that several commands share, and the way from them to a filter.
#pragma once

#include <string>
#include <vector>

#include "auditor/filter.h"
#include "cli/options.h"
#include "cli/settings.h"

namespace glovebox::cli {

struct FilterArguments {
  auditor::Filter filter;  // the options that are taken as they stand
  std::vector<std::string> id_files;
  std::vector<std::string> code_files;
  // Lists, so that an empty value can be told from none.
  std::vector<std::string> since;
  std::vector<std::string> until;
  std::vector<std::string> severity;
  bool secret = false;
  bool quiet = false;  // say nothing of the dates
};

// `given` must live until the command has run.
void add_filter_options(const Command& command, FilterArguments& given);

// Reads the files and standard input that the options name, and says on stderr how it read the dates. Throws Failure
// at any empty value or list: an unset shell variable must never widen an erasure.
auditor::Filter resolve_filter(const FilterArguments& arguments, const Settings& settings);

// For a filter that goes into a record: it also throws Failure if a value is one that the scrubber would redact.
auditor::Filter resolve_recorded_filter(const FilterArguments& arguments, const Settings& settings);

}  // namespace glovebox::cli
