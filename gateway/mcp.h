// A Model Context Protocol server with one tool, `execute_code`, over lines of JSON-RPC.
#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <string>

#include "core/request.h"
#include "core/scrubbed.h"

namespace glovebox::gateway {

struct McpHost {
  std::string agent_id;
  std::string profile;
  std::string user_id;
  std::string workspace;  // may be empty
  const Redactor& redactor;
  std::function<std::optional<std::string>()> read_line;  // nothing at the end
  std::function<void(const std::string&)> write_line;     // never called from two threads at once
  // Sends a request and gives its result, or throws. After the stop it cancels the job. Called from many threads.
  std::function<std::string(const RequestKey&, const std::string& message, const std::stop_token&)> execute;
};

// Returns once the input has ended and the calls in hand are answered.
void serve_mcp(const McpHost& host);

}  // namespace glovebox::gateway
