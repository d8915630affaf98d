#pragma once

#include <chrono>
#include <map>
#include <string>

#include "core/error.h"

namespace glovebox::policy {

// Posts JSON, and gives the body of a 200. Tries again after a lost connection, a rate limit or a server's error, for
// as long as `timeout` allows. Follows no redirect. An error quotes nothing that the server said.
Expected<std::string> post_json(const std::string& url, const std::map<std::string, std::string>& headers,
                                const std::string& body, std::chrono::seconds timeout);

}  // namespace glovebox::policy
