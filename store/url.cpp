#include "store/url.h"

#include <libpq-fe.h>

#include <memory>

namespace glovebox::store {

Expected<std::map<std::string, std::string>> parse_url(const std::string& url) {
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> parsed(PQconninfoParse(url.c_str(), nullptr),
                                                                            PQconninfoFree);
  if (!parsed) return fail("the database URL is malformed; write it as postgresql://USER:PASSWORD@HOST:PORT/DATABASE");
  std::map<std::string, std::string> settings;
  for (const PQconninfoOption* option = parsed.get(); option->keyword != nullptr; ++option) {
    if (option->val != nullptr) settings[option->keyword] = option->val;
  }
  return settings;
}

Expected<std::string> connection_options(const std::string& url) {
  auto settings = parse_url(url);
  if (!settings) return pass_on(settings);
  settings->insert({{"connect_timeout", "5"},
                    {"keepalives_idle", "10"},
                    {"keepalives_interval", "5"},
                    {"keepalives_count", "3"},
                    {"tcp_user_timeout", "30000"},
                    {"fallback_application_name", "glovebox"}});
  (*settings)["client_encoding"] = "UTF8";

  std::string options;
  for (const auto& [keyword, value] : *settings) {
    options += keyword + "='";
    for (const char c : value) {
      if (c == '\'' || c == '\\') options += '\\';
      options += c;
    }
    options += "' ";
  }
  return options;
}

}  // namespace glovebox::store
