// A workspace's contents as one string of bytes. docs/workspaces.md gives the format.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "core/error.h"
#include "core/tree.h"

namespace glovebox::store {

// Each name with each value that it has had.
using GrantedSecrets = std::set<std::pair<std::string, std::string>>;

struct Snapshot {
  Tree tree;
  GrantedSecrets secrets;  // all that its jobs were given, and so may have written down
};

std::string encode_snapshot(const Snapshot& snapshot);
Expected<Snapshot> decode_snapshot(std::string_view bytes);

}  // namespace glovebox::store
