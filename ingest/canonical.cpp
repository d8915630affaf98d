#include "ingest/parse.h"

namespace glovebox::ingest {

// Digests of these bytes are kept for ever. Empty fields are left out, so that a field added later changes none.
std::string canonical_content(const Request& request) {
  std::string content = "request\n";
  const auto add = [&](std::string_view name, std::string_view value) {
    if (!value.empty()) content += fmt::format("{} {} {}\n", name, value.size(), value);
  };

  add("agent_id", request.key.agent_id);
  add("id", request.key.id);
  add("user_id", request.user_id);
  add("language", request.language);
  // A fence always ends its code with a newline, where the bare code may not.
  add("code", std::string_view(request.code).substr(0, request.code.find_last_not_of('\n') + 1));
  add("stdin", request.stdin_text);
  add("profile", request.profile);
  add("task", request.task);
  add("workspace", request.workspace);
  // The deadline is left out, since a client that sends a request again may well work out a new one.
  if (!request.retry) add("retry", "false");
  for (const InputFile& file : request.files) {
    add("file", file.path);
    add("content", file.content);
    add("ref", file.ref);
  }
  for (const std::string& secret : request.secrets) add("secret", secret);
  for (const auto& [name, value] : request.labels) {
    add("label", name);
    add("value", value);
  }
  for (const auto& [limit, value] : request.limits) {
    if (value != Limits().*field_of(limit)) add(name_of(limit), std::to_string(value));
  }
  return content;
}

}  // namespace glovebox::ingest
