// Files too large for a message, kept in PostgreSQL: encrypted, for one agent, and for a limited time.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/keyring.h"
#include "store/patience.h"

namespace glovebox::store {

inline constexpr std::size_t kMaxFileBytes = std::size_t{1} << 30;

// Thread-safe. To an agent, another agent's file and an expired one are alike: there is no such file.
class FileStore {
 public:
  FileStore(Database& database, const KeyRing& keys, std::chrono::seconds lifetime, Patience patience = {})
      : database_(database), keys_(keys), lifetime_(lifetime), patience_(std::move(patience)) {}

  // Returns the file's ref. The same agent and content give the same ref, with a new lifetime, so a request that is
  // sent again with its uploads is a repeat and no conflict.
  [[nodiscard]] std::string put(const std::string& agent_id, std::string_view content) const;

  // An error, too, if what is stored has been changed.
  [[nodiscard]] Expected<std::string> get(const std::string& agent_id, const std::string& ref) const;

  [[nodiscard]] std::optional<std::int64_t> size(const std::string& agent_id, const std::string& ref) const;
  static std::optional<std::int64_t> size(Transaction& transaction, const std::string& agent_id,
                                          const std::string& ref);

  // Deletes expired files. It does not wait for an absent database.
  void sweep() const;

 private:
  Expected<std::string> read(Transaction& transaction, const std::string& agent_id, const std::string& ref) const;

  Database& database_;
  const KeyRing& keys_;
  std::chrono::seconds lifetime_;
  Patience patience_;
};

}  // namespace glovebox::store
