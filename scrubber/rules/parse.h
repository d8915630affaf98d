// Reads rules from TOML that is already parsed.
#pragma once

#include <toml++/toml.h>

#include <string>
#include <vector>

#include "core/error.h"
#include "scrubber/rules/rule.h"

namespace glovebox::scrubber {

// A stock rule must have keywords, a description, samples and near misses. An operator's needs an id and a pattern.
enum class Author { kStock, kOperator };

// The error does not say which rule it is about.
Expected<Rule> read_rule(const toml::table& table, Author author);

// Returns false unless the node is a list of strings.
bool read_strings(const toml::node& node, std::vector<std::string>& strings);

}  // namespace glovebox::scrubber
