// A signed statement of the tree's size and root, as a C2SP checkpoint in a signed note.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/keyring.h"
#include "store/database.h"

namespace glovebox::auditor {

struct Checkpoint {
  std::string origin;
  std::int64_t size = 0;
  std::string root;
  std::string note;  // all of it, with its signature
};

Checkpoint sign_checkpoint(const KeyRing& keys, std::string origin, std::int64_t size, std::string root);

// Fails unless one of `keys` signed it. Other signatures, such as a witness's, are passed over, and so is what an
// editor or a shell does to a note: a BOM, CRLF, and blank space around it. An error quotes nothing of the note.
Expected<Checkpoint> open_checkpoint(std::string_view note, const PublicKeys& keys);

// The largest that the database holds, if one of `keys` signed it.
std::optional<Checkpoint> latest_stored_checkpoint(store::Transaction& transaction, const PublicKeys& keys);

}  // namespace glovebox::auditor
