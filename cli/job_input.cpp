#include "cli/job_input.h"

#include <charconv>
#include <cstdlib>
#include <filesystem>

#include "cli/attachments.h"
#include "cli/dates.h"
#include "core/clock.h"
#include "core/crypto.h"
#include "core/encoding.h"
#include "core/error.h"
#include "core/message.h"
#include "core/text.h"
#include "ingest/parse.h"

namespace glovebox::cli {
namespace {

// Longer than a message, since the files in a line can be taken out of it.
constexpr std::size_t kMaxLineBytes = 128 << 20;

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

std::string spell_deadline(const std::string& text) {
  if (parse_rfc3339(text)) return text;
  const std::int64_t now = now_us();
  const auto as_long_ago = parse_age(text, now);
  if (!as_long_ago)
    throw Failure("--deadline takes a span such as 30s, 5min or 2h, or a time such as 2030-01-02T03:04:05Z");
  return rfc3339(now + (now - *as_long_ago));
}

std::string build_request(const JobArguments& arguments, const std::string& code, FileService& files) {
  Json request = {{"id", arguments.id.empty() ? "job-" + to_hex(random_bytes(8)) : arguments.id},
                  {"agent_id", arguments.agent_id},
                  {"code", code}};
  const auto set = [&](const char* name, const std::string& value) {
    if (!value.empty()) request[name] = value;
  };
  set("language", arguments.language.empty() ? guess_language(arguments.source, code) : arguments.language);
  set("user_id", arguments.user_id);
  set("profile", arguments.profile);
  set("workspace", arguments.workspace);
  set("task", arguments.task);
  if (!arguments.deadline.empty()) set("deadline", spell_deadline(arguments.deadline));
  if (arguments.no_retry) request["retry"] = false;
  if (!arguments.stdin_file.empty()) set("stdin", read_text(arguments.stdin_file));
  if (!arguments.secrets.empty()) request["secrets"] = arguments.secrets;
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
  if (!arguments.files.empty()) request["files"] = attach_files(arguments.files, arguments.agent_id, files);
  return request.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

std::string traceparent_of(const JobArguments& arguments) {
  const char* inherited = std::getenv("TRACEPARENT");
  if (arguments.traceparent.empty()) return ingest::parse_traceparent(inherited == nullptr ? "" : inherited);
  std::string trace = ingest::parse_traceparent(arguments.traceparent);
  if (trace.empty())
    throw Failure("--traceparent takes 00-TRACE-SPAN-FLAGS, with 32, 16 and 2 digits in lower-case hex");
  return trace;
}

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

JobInput::JobInput(const JobArguments& arguments, FileService& files)
    : arguments_(arguments), files_(files), path_(arguments.source + arguments.requests) {
  if (path_.empty()) throw Failure("give a source file, or --requests FILE.jsonl");
  if (arguments.requests.empty()) {
    code_ = read_text(arguments.source);
  } else {
    lines_.emplace(arguments.requests);
  }
}

std::optional<std::string> JobInput::next_message() {
  if (const auto code = std::exchange(code_, std::nullopt))
    return fit_message(build_request(arguments_, *code, files_), files_);
  auto line = lines_ ? lines_->next_line(kMaxLineBytes) : std::nullopt;
  if (line) line = fit_message(std::move(*line), files_);
  return line;
}

std::string JobInput::place() const { return lines_ ? fmt::format("{}:{}", path_, lines_->line_number()) : path_; }

}  // namespace glovebox::cli
