#include "gateway/mcp.h"

#include <algorithm>
#include <atomic>
#include <list>
#include <mutex>
#include <nlohmann/json.hpp>
#include <thread>

#include "core/crypto.h"
#include "core/encoding.h"
#include "core/error.h"

namespace glovebox::gateway {
namespace {

using Json = nlohmann::ordered_json;

constexpr auto kVersions = names("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05");
constexpr auto kImageTypes = names("image/png", "image/jpeg", "image/gif", "image/webp");
constexpr auto kArguments = names("code", "language", "stdin", "files", "secrets", "task", "limits");
constexpr int kDeepest = 32;
constexpr std::size_t kMostCalls = 16;
constexpr std::size_t kLargestTextFile = 16 << 10;

enum Fault { kParseError = -32700, kInvalidRequest = -32600, kNoSuchMethod = -32601, kInvalidParameters = -32602 };

constexpr const char* kTool = R"json({
  "name": "execute_code",
  "title": "Run code in a sandbox",
  "description": "Runs a program in a fresh Linux sandbox, and returns what it printed and the files that it wrote. It has no network, beyond any hosts that the operator has listed. Python has numpy, pandas, scipy, scikit-learn, matplotlib and seaborn, and figures come back as images. Secrets in the output are replaced with [REDACTED:kind].",
  "inputSchema": {
    "type": "object",
    "required": ["code"],
    "properties": {
      "code": {"type": "string", "description": "The whole program. Print what you want to see."},
      "language": {"type": "string", "enum": ["python", "bash", "javascript"], "default": "python"},
      "stdin": {"type": "string"},
      "files": {
        "type": "array",
        "description": "Files to put in the program's folder",
        "items": {
          "type": "object",
          "required": ["path", "content"],
          "properties": {"path": {"type": "string"}, "content": {"type": "string"}, "encoding": {"type": "string", "enum": ["utf8", "base64"]}}
        }
      },
      "secrets": {"type": "array", "items": {"type": "string"}, "description": "Names of secrets that the operator has granted, to get as environment variables"},
      "task": {"type": "string", "description": "What the code is for, for the audit record"},
      "limits": {
        "type": "object",
        "description": "By default 10 seconds and 512 MB",
        "properties": {"wall_ms": {"type": "integer"}, "cpu_ms": {"type": "integer"}, "memory_mb": {"type": "integer"}, "disk_mb": {"type": "integer"}, "processes": {"type": "integer"}, "output_kb": {"type": "integer"}}
      }
    },
    "additionalProperties": false
  }
})json";

Json describe_tool(const McpHost& host) {
  Json tool = Json::parse(kTool);
  tool.at("description").get_ref<std::string&>() +=
      host.workspace.empty() ? " Nothing is kept between calls."
                             : " Files in the working folder are kept between calls; variables are not.";
  return tool;
}

Json text_block(std::string_view text) { return {{"type", "text"}, {"text", text}}; }

Json tool_error(std::string_view text) { return {{"content", Json::array({text_block(text)})}, {"isError", true}}; }

void add_file(const Json& file, Json& content) {
  const auto path = file.at("path").get<std::string>();
  const auto type = file.at("media_type").get<std::string>();
  const std::string about = fmt::format("File {} ({}, {} bytes)", path, type, file.at("size").dump());
  const std::string body = file.value("content", "");
  const bool is_text = file.value("encoding", "") == "utf8";
  if (file.contains("withheld")) {
    content.push_back(text_block(fmt::format("{} is withheld: {}", about, file.value("withheld", ""))));
  } else if (is_text && body.size() <= kLargestTextFile) {
    content.push_back(text_block(fmt::format("{}:\n{}", about, body)));
  } else if (!is_text && !body.empty() && std::ranges::count(kImageTypes, type) > 0) {
    content.push_back(text_block(about));
    content.push_back({{"type", "image"}, {"mimeType", type}, {"data", body}});
  } else {
    content.push_back(text_block(about + " is too large to show, or is neither text nor an image."));
  }
}

Json present(const Json& result) {
  const auto status = result.at("status").get<std::string>();
  std::string text = result.at("stdout");
  const auto add = [&](std::string_view part) {
    text.append(text.empty() || text.ends_with('\n') ? "" : "\n").append(part);
  };
  if (!result.value("stderr", "").empty()) add("[stderr]\n" + result.value("stderr", ""));
  for (const Json& blocked : result.at("blocked")) {
    add(fmt::format("[blocked: {} {}]", blocked.value("kind", ""), blocked.value("target", "")));
  }
  if (status != "ok")
    add(fmt::format("[{}] {}", status, result.at("reason").is_string() ? result.value("reason", "") : ""));
  Json content = Json::array({text_block(text.empty() ? "[The program printed nothing.]" : text)});
  for (const Json& file : result.at("files")) add_file(file, content);
  return {{"content", content}, {"isError", status != "ok"}};
}

class Server {
 public:
  explicit Server(const McpHost& host) : host_(host) {}

  void run() {
    while (const auto line = host_.read_line()) {
      std::erase_if(calls_, [](const Call& call) { return call.done.load(); });
      // Copying a value takes stack for each level, so what is nested past all use is dropped.
      Json message = Json::parse(*line, [](int depth, Json::parse_event_t, Json&) { return depth < kDeepest; }, false);
      if (message.is_object() && message["params"].is_null()) message.erase("params");
      if (message.is_discarded()) {
        refuse(nullptr, kParseError, "the line is not JSON, or is too large");
      } else if (!message.is_object() || !message.value("params", Json::object()).is_object()) {
        refuse(nullptr, kInvalidRequest, "a message and its params must be objects");
      } else if (message.contains("method")) {
        handle(message.value("id", Json()), message.at("method"), message.value("params", Json::object()));
      }
    }
    for (Call& call : calls_) call.thread.join();
  }

 private:
  struct Call {
    Json id;
    std::atomic<bool> done = false;
    std::jthread thread;
  };

  void send(const Json& id, const char* part, const Json& value) {
    const Json message = {{"jsonrpc", "2.0"}, {"id", id}, {part, value}};
    const std::lock_guard lock(mutex_);
    host_.write_line(message.dump(-1, ' ', false, Json::error_handler_t::replace));
  }

  void refuse(const Json& id, Fault code, const char* why) { send(id, "error", {{"code", code}, {"message", why}}); }

  void handle(const Json& id, const Json& method, const Json& parameters) {
    if (id.is_null()) {
      for (Call& call : calls_) {
        if (method == "notifications/cancelled" && call.id == parameters.value("requestId", Json()))
          call.thread.request_stop();
      }
    } else if (method == "initialize") {
      const Json asked = parameters.value("protocolVersion", Json());
      const bool known = asked.is_string() && std::ranges::count(kVersions, asked.get<std::string>()) > 0;
      send(id, "result",
           {{"protocolVersion", known ? asked : Json(kVersions.front())},
            {"capabilities", {{"tools", Json::object()}}},
            {"serverInfo", {{"name", "glovebox"}, {"version", GLOVEBOX_VERSION}}}});
    } else if (method == "ping") {
      send(id, "result", Json::object());
    } else if (method == "tools/list") {
      send(id, "result", {{"tools", Json::array({describe_tool(host_)})}});
    } else if (method != "tools/call") {
      refuse(id, kNoSuchMethod, "no such method");
    } else if (parameters.value("name", Json()) != "execute_code") {
      refuse(id, kInvalidParameters, "the one tool is execute_code");
    } else if (calls_.size() >= kMostCalls) {
      send(id, "result", tool_error("Too many calls are in hand. Wait for one to end."));
    } else {
      start(id, parameters.value("arguments", Json::object()));
    }
  }

  void start(const Json& id, const Json& arguments) {
    Call& call = calls_.emplace_back(id);
    call.thread = std::jthread([this, &call, arguments](const std::stop_token& stop) {
      const Json result = execute(arguments, stop);
      try {
        if (!stop.stop_requested()) send(call.id, "result", result);
      } catch (const Failure&) {  // NOLINT(bugprone-empty-catch): the client has gone, so the input ends too
      }
      call.done = true;
    });
  }

  // The model chooses what runs. Who it runs as, and under which profile, is the operator's choice.
  Json execute(Json request, const std::stop_token& stop) const {
    if (!request.is_object()) return tool_error("The arguments must be an object.");
    for (const auto& [name, value] : request.items()) {
      if (std::ranges::count(kArguments, name) == 0)
        return tool_error(host_.redactor.scrub("There is no argument " + name).bytes());
    }
    const RequestKey key{host_.agent_id, "mcp-" + to_hex(random_bytes(12))};
    request.update({{"id", key.id},
                    {"agent_id", key.agent_id},
                    {"profile", host_.profile},
                    {"user_id", host_.user_id},
                    {"workspace", host_.workspace}});
    try {
      return present(Json::parse(host_.execute(key, request.dump(), stop)));
    } catch (const std::exception& error) {
      return tool_error("The code has no result: " + host_.redactor.scrub(error.what()).bytes());
    }
  }

  const McpHost& host_;
  std::mutex mutex_;
  std::list<Call> calls_;
};

}  // namespace

void serve_mcp(const McpHost& host) { Server(host).run(); }

}  // namespace glovebox::gateway
