#include "cli/job_input.h"

#include <charconv>
#include <filesystem>

#include "cli/json.h"
#include "core/crypto.h"
#include "core/encoding.h"
#include "core/error.h"
#include "core/message.h"
#include "core/text.h"

namespace glovebox::cli {
namespace {

std::string read_text(const std::string& path) {
  std::string text = TextInput(path).rest(kMaxMessageBytes);
  if (!is_utf8(text)) throw Failure(fmt::format("{} is not UTF-8 text; save it as UTF-8", path));
  return text;
}

std::pair<std::string, std::string> split_pair(const std::string& pair, std::string_view flag) {
  const std::size_t equals = pair.find('=');
  if (equals == std::string::npos) throw Failure(fmt::format("{} takes NAME=VALUE, not {}", flag, pair));
  return {pair.substr(0, equals), pair.substr(equals + 1)};
}

std::string build_request(const JobArguments& arguments) {
  const std::string code = read_text(arguments.source);
  Json request = {{"id", arguments.id.empty() ? "job-" + to_hex(random_bytes(8)) : arguments.id},
                  {"agent_id", arguments.agent_id},
                  {"code", code}};
  const auto set = [&](const char* name, const std::string& value) {
    if (!value.empty()) request[name] = value;
  };
  set("language", arguments.language.empty() ? guess_language(arguments.source, code) : arguments.language);
  set("user_id", arguments.user_id);
  set("profile", arguments.profile);
  set("task", arguments.task);
  if (!arguments.stdin_file.empty()) set("stdin", read_text(arguments.stdin_file));
  for (const std::string& label : arguments.labels) {
    const auto [name, value] = split_pair(label, "--label");
    request["labels"][name] = value;
  }
  for (const std::string& limit : arguments.limits) {
    const auto [name, digits] = split_pair(limit, "--limit");
    const char* const end = digits.data() + digits.size();
    std::int64_t value = 0;
    const auto parsed = std::from_chars(digits.data(), end, value);
    if (parsed.ec != std::errc() || parsed.ptr != end)
      throw Failure(fmt::format("--limit {} needs a whole number", name));
    request["limits"][name] = value;
  }
  return request.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

std::string guess_language(const std::string& path, std::string_view code) {
  const std::string suffix = lower_ascii(std::filesystem::path(path).extension().string());
  if (suffix == ".py") return "python";
  if (suffix == ".sh" || suffix == ".bash") return "bash";
  if (suffix == ".js" || suffix == ".mjs" || suffix == ".cjs") return "javascript";

  const std::string_view first = code.starts_with("#!") ? code.substr(0, code.find('\n')) : "";
  if (first.find("python") != std::string_view::npos) return "python";
  if (first.find("node") != std::string_view::npos) return "javascript";
  return first.find("sh") != std::string_view::npos ? "bash" : "";
}

JobInput::JobInput(const JobArguments& arguments) : path_(arguments.source + arguments.requests) {
  if (path_.empty()) throw Failure("give a source file, or --requests FILE.jsonl");
  if (arguments.requests.empty()) {
    single_ = build_request(arguments);
  } else {
    lines_.emplace(arguments.requests);
  }
}

std::optional<std::string> JobInput::next_message() {
  return lines_ ? lines_->next_line(kMaxMessageBytes) : std::exchange(single_, std::nullopt);
}

std::string JobInput::place() const { return lines_ ? fmt::format("{}:{}", path_, lines_->line_number()) : path_; }

}  // namespace glovebox::cli
