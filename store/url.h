#pragma once

#include <map>
#include <string>

#include "core/error.h"

namespace glovebox::store {

// The settings in a PostgreSQL URL or keyword string, by libpq's names. The error never quotes the URL.
Expected<std::map<std::string, std::string>> parse_url(const std::string& url);

// The same settings as a keyword string, with time-outs added so that a dead server is noticed.
Expected<std::string> connection_options(const std::string& url);

}  // namespace glovebox::store
