#include "ingest/parse.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/clock.h"
#include "core/encoding.h"
#include "core/message.h"
#include "core/text.h"
#include "ingest/fields.h"
#include "ingest/normalise.h"
#include "ingest/structure.h"

namespace glovebox::ingest {
namespace {

using Json = nlohmann::json;
using Type = Json::value_t;

std::string read_id(Fields& fields, std::string_view name) {
  std::string id = fields.required_text(name);
  if (!is_id(id)) fields.refuse(name, kIdRule);
  return id;
}

void read_code(Fields& fields, Request& request) {
  Code code = normalise_code(fields.required_text("code"));
  request.code = std::move(code.text);
  const std::string language = normalise_language(fields.text("language", kMaxNameBytes).value_or(""));
  if (!language.empty()) {
    request.language = language;
  } else if (!code.fence_language.empty()) {
    request.language = code.fence_language;
  }
}

InputFile read_file_entry(Fields fields) {
  fields.allow_only(names("path", "content", "encoding", "ref"));
  const auto path = normalise_path(fields.required_text("path", kMaxPathBytes));
  if (!path) fields.refuse("path", path.error().message);
  InputFile file{.path = path.value_or("")};

  if (auto ref = fields.text("ref")) {
    if (!is_id(*ref)) fields.refuse("ref", "is not one that `glovebox put` or a result gave");
    if (fields.find("content") != nullptr) fields.refuse("ref", "cannot stand beside content");
    file.ref = std::move(*ref);
    return file;
  }
  auto content = decode_content(fields.required_text("content"), fields.text("encoding").value_or("utf8"));
  if (!content) fields.refuse("content", content.error().message);
  file.content = std::move(content).value_or("");
  return file;
}

std::vector<InputFile> read_files(Fields& fields) {
  std::vector<InputFile> files;
  std::set<std::string, std::less<>> paths;
  for (const Json& entry : fields.collection("files", Type::array, kMaxFiles)) {
    const std::string name = fmt::format("files[{}]", files.size());
    if (!entry.is_object()) fields.refuse(name, "must be an object with a path and content");
    files.push_back(read_file_entry(fields.inside(entry, name)));
    if (!paths.insert(files.back().path).second) fields.refuse(name, "has the same path as an earlier file");
  }
  for (std::size_t i = 0; i < files.size(); ++i) {
    const std::string folder = files[i].path + '/';
    if (const auto next = paths.lower_bound(folder); next != paths.end() && next->starts_with(folder)) {
      fields.refuse(fmt::format("files[{}]", i), "has a path that another file uses as a folder");
    }
  }
  std::ranges::sort(files, {}, &InputFile::path);
  return files;
}

std::vector<std::string> read_secrets(Fields& fields) {
  std::set<std::string> unique;
  for (const Json& entry : fields.collection("secrets", Type::array, kMaxSecrets)) {
    const auto* name = entry.get_ptr<const std::string*>();
    if (name == nullptr || name->empty() || name->size() > kMaxNameBytes) {
      fields.refuse("secrets", fmt::format("must hold names: strings of 1 to {} bytes", kMaxNameBytes));
    } else {
      unique.insert(*name);
    }
  }
  return {unique.begin(), unique.end()};
}

std::map<std::string, std::string> read_labels(Fields& fields) {
  const Json& object = fields.collection("labels", Type::object, kMaxLabels);
  Fields values = fields.inside(object, "labels");
  std::map<std::string, std::string> labels;
  for (const auto& [name, ignored] : object.items()) {
    if (name.empty() || name.size() > kMaxNameBytes) {
      fields.refuse("labels", fmt::format("must have names of 1 to {} bytes", kMaxNameBytes));
    }
    if (auto value = values.text(name, kMaxLabelBytes)) labels[name] = std::move(*value);
  }
  return labels;
}

std::map<Limit, std::int64_t> read_limits(Fields& fields) {
  Fields values = fields.inside(fields.collection("limits", Type::object, kMaxLabels), "limits");
  std::array<std::string_view, kRequestableLimits.size()> known;
  std::ranges::transform(kRequestableLimits, known.begin(), name_of<Limit>);
  values.allow_only(known);

  std::map<Limit, std::int64_t> limits;
  for (const Limit limit : kRequestableLimits) {
    const Json* value = values.find(name_of(limit));
    if (value == nullptr) continue;
    // Some encoders write every number as a float.
    const double number = value->is_number() ? value->get<double>() : 0;
    if (number < 1 || number > static_cast<double>(kLargestLimit) || number != std::floor(number)) {
      values.refuse(name_of(limit),
                    fmt::format("must be a whole number from 1 to {}; zero never means unlimited", kLargestLimit));
    } else {
      limits[limit] = static_cast<std::int64_t>(number);
    }
  }
  return limits;
}

std::optional<std::int64_t> read_deadline(Fields& fields) {
  const Json* value = fields.find("deadline");
  if (value == nullptr) return std::nullopt;
  const auto time_us = value->is_string() ? parse_rfc3339(value->get_ref<const std::string&>()) : std::nullopt;
  if (!time_us) fields.refuse("deadline", "must be a time with its offset, as in \"2030-01-02T03:04:05Z\"");
  return time_us;
}

Expected<Request> read_cancel(const Json& object) {
  std::optional<std::string> fault;
  Fields fields(object, "", fault);
  if (object.at("cancel") != true) fields.refuse("cancel", "must be true, or be left out");
  fields.allow_only(names("id", "agent_id", "cancel"));
  Request request{.key = {read_id(fields, "agent_id"), read_id(fields, "id")}};
  if (fault) return fail("{}", *fault);
  return request;
}

Expected<Request> read_request(const Json& object) {
  if (!object.is_object()) return fail("the message must be a JSON object, not a JSON {}", object.type_name());
  std::optional<std::string> fault;
  Fields fields(object, "", fault);
  fields.allow_only(names("id", "agent_id", "user_id", "language", "code", "stdin", "files", "profile", "secrets",
                          "task", "labels", "limits", "deadline", "retry", "workspace"));
  Request request;
  request.key.id = read_id(fields, "id");
  request.key.agent_id = read_id(fields, "agent_id");
  read_code(fields, request);
  request.user_id = fields.text("user_id", kMaxNameBytes).value_or("");
  request.stdin_text = fields.text("stdin").value_or("");
  request.files = read_files(fields);
  if (auto profile = fields.text("profile", kMaxNameBytes); profile && !profile->empty()) request.profile = *profile;
  request.secrets = read_secrets(fields);
  request.task = fields.text("task", kMaxTaskBytes).value_or("");
  request.labels = read_labels(fields);
  request.limits = read_limits(fields);
  request.deadline_us = read_deadline(fields);
  if (const Json* retry = fields.find("retry", Type::boolean)) request.retry = retry->get<bool>();
  request.workspace = fields.text("workspace").value_or("");
  if (!request.workspace.empty() && !is_id(request.workspace)) fields.refuse("workspace", kIdRule);
  if (fault) return fail("{}", *fault);
  return request;
}

}  // namespace

bool is_id(std::string_view text) {
  constexpr std::string_view kAlphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789._:@/-";
  return !text.empty() && text.size() <= kMaxIdLength && text.find_first_not_of(kAlphabet) == std::string_view::npos;
}

Expected<std::string> decode_content(std::string content, std::string_view encoding) {
  const std::string name = lower_ascii(encoding);
  if (name == "utf8" || name == "utf-8") return content;
  if (name != "base64") return fail("has an encoding other than utf8 or base64");
  auto decoded = from_base64(content);
  if (!decoded) return fail("is not valid base64");
  return std::move(*decoded);
}

Parsed parse_request(std::string_view message) {
  const Structure structure = scan_structure(message.substr(0, kMaxMessageBytes));
  Parsed parsed;
  if (is_id(structure.id.value_or("")) && is_id(structure.agent_id.value_or(""))) {
    parsed.key = RequestKey{*structure.agent_id, *structure.id};
  }

  if (message.size() > kMaxMessageBytes) {
    parsed.request = fail("the message is larger than the limit of {} bytes", kMaxMessageBytes);
  } else if (trim(without_bom(message)).empty()) {
    parsed.request = fail("the message is empty");
  } else if (structure.fault) {
    parsed.request = fail("{}", *structure.fault);
  } else {
    const Json document = Json::parse(message);
    parsed.cancels = document.contains("cancel");
    parsed.request = parsed.cancels ? read_cancel(document) : read_request(document);
  }
  return parsed;
}

std::string cancel_message(const RequestKey& key) {
  return Json{{"id", key.id}, {"agent_id", key.agent_id}, {"cancel", true}}.dump();
}

std::string parse_traceparent(std::string_view header) {
  constexpr std::string_view kShape = "xx-xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx-xxxxxxxxxxxxxxxx-xx";
  const auto fits = [](char c, char wanted) {
    return wanted == '-' ? c == '-' : (c >= '0' && c <= '9') || (c >= 'a' && c <= 'f');
  };
  header = trim(header);
  if (!std::ranges::equal(header.substr(0, kShape.size()), kShape, fits) || header.starts_with("ff")) return "";
  if (header.size() > kShape.size() && (header.starts_with("00") || header[kShape.size()] != '-')) return "";
  const auto is_zero = [](std::string_view digits) { return digits.find_first_not_of('0') == std::string_view::npos; };
  if (is_zero(header.substr(3, 32)) || is_zero(header.substr(36, 16))) return "";
  return fmt::format("00{}", header.substr(2, kShape.size() - 2));
}

}  // namespace glovebox::ingest
