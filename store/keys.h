#pragma once

#include <span>
#include <vector>

#include "core/request.h"
#include "store/value.h"

namespace glovebox::store {

// Request keys as two parameters, for `unnest($1::text[], $2::text[]) AS wanted (agent_id, request_id)`.
inline std::vector<Value> key_parameters(std::span<const RequestKey> keys) {
  Array agents;
  Array ids;
  for (const RequestKey& key : keys) {
    agents.add(key.agent_id);
    ids.add(key.id);
  }
  return {agents, ids};
}

}  // namespace glovebox::store
