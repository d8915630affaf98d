// A request after parsing and normalisation. All of its text is raw.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/job_limits.h"

namespace glovebox {

// The backend of a profile that names none.
inline constexpr std::string_view kNamespaceBackend = "namespaces";

// Names a request for ever. Ids are checked on the way in, for their alphabet and for secrets, and are then the one
// part of a request that travels unscrubbed.
struct RequestKey {
  std::string agent_id;
  std::string id;
  auto operator<=>(const RequestKey&) const = default;
};

struct InputFile {
  std::string path;     // relative and normalised; no two collide
  std::string content;  // decoded bytes
  std::string ref;      // if not empty, where in the file store the content is to be had
};

struct Request {
  RequestKey key;
  std::string user_id;
  std::string language = "python";
  std::string code;
  std::string stdin_text;
  std::vector<InputFile> files;
  std::string profile = "default";
  std::vector<std::string> secrets;
  std::string task;
  std::map<std::string, std::string> labels;
  std::map<Limit, std::int64_t> limits;  // only those asked for
  std::optional<std::int64_t> deadline_us;
  bool retry = true;      // whether it may start again after its worker is lost
  std::string workspace;  // an id, or empty
};

}  // namespace glovebox
