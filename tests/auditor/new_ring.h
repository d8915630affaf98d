#pragma once

#include <filesystem>

#include "core/crypto.h"
#include "core/encoding.h"
#include "core/keyring.h"

namespace glovebox::auditor {

inline KeyRing new_ring() {
  const auto path = std::filesystem::temp_directory_path() / ("glovebox-ring-" + to_hex(random_bytes(8)));
  KeyRing::create(path);
  KeyRing ring = or_throw(KeyRing::load(path));
  std::filesystem::remove(path);
  return ring;
}

}  // namespace glovebox::auditor
