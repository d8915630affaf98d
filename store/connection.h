// One session with the server. Private to this folder.
#pragma once

#include <memory>
#include <pqxx/pqxx>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "store/database.h"

namespace glovebox::store {

// Every method throws Unavailable or Failure, after which the connection must be dropped. BEGIN and COMMIT are sent
// as statements, so that their failures read alike in every libpqxx version.
class Connection {
 public:
  explicit Connection(const std::string& options);
  ~Connection();

  pqxx::result query(const std::string& sql, const std::vector<const char*>& parameters);
  pqxx::result script(const std::string& sql);
  void copy(const std::string& sql, std::span<const std::string_view> sources);

 private:
  struct Session;
  std::unique_ptr<Session> session_;
};

}  // namespace glovebox::store
