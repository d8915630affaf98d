#pragma once

#include <string>

#include "core/names.h"

namespace glovebox {

enum class Auth {
  kNone,      // the agent's id is only its own word
  kEd25519,   // signed with a key of the agent
  kDelegate,  // signed with a key that may speak for any agent
};
constexpr auto names_of(Auth /*tag*/) { return names("none", "ed25519", "delegate"); }

// How a message proved its agent.
struct Sender {
  Auth method = Auth::kNone;
  std::string key_id;
};

}  // namespace glovebox
