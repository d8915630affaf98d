#include "cli/attachments.h"

#include <sys/stat.h>

#include <algorithm>

#include "cli/text_input.h"
#include "core/encoding.h"
#include "core/text.h"
#include "ingest/parse.h"
#include "ingest/structure.h"

namespace glovebox::cli {
namespace {

std::size_t inline_bytes(const Json& file) {
  const auto content = file.find("content");
  return content != file.end() && content->is_string() ? content->get_ref<const std::string&>().size() : 0;
}

// False if the entry is not well-formed.
bool upload(Json& file, const std::string& agent_id, FileService& files) {
  const Json encoding = file.value("encoding", Json());
  if (!encoding.is_null() && !encoding.is_string()) return false;
  const auto content =
      ingest::decode_content(file.at("content").get<std::string>(), encoding.is_null() ? "utf8" : plain(encoding));
  if (!content || !file.value("ref", Json()).is_null()) return false;
  file["ref"] = files.open_for(agent_id).put(agent_id, *content);
  file.erase("content");
  file.erase("encoding");
  return true;
}

std::optional<std::string> with_refs(const std::string& message, FileService& files) {
  const ingest::Structure structure = ingest::scan_structure(message);
  if (structure.fault || !ingest::is_id(structure.agent_id.value_or(""))) return std::nullopt;
  Json request = Json::parse(message);
  if (!request.is_object() || !request["files"].is_array() || request["files"].size() > ingest::kMaxFiles)
    return std::nullopt;
  Json& list = request["files"];
  while (!list.empty()) {
    Json& largest = *std::ranges::max_element(list.get_ref<Json::array_t&>(), {}, inline_bytes);
    if (inline_bytes(largest) <= kMaxMessageBytes) {
      if (std::string smaller = request.dump(); smaller.size() <= kMaxMessageBytes) return smaller;
    }
    if (inline_bytes(largest) == 0 || !upload(largest, *structure.agent_id, files)) break;
  }
  return std::nullopt;
}

}  // namespace

std::string read_upload(const std::string& path) {
  const Fd input = open_input(path);
  const auto refuse_past_limit = [&](std::size_t size) {
    if (size <= store::kMaxFileBytes) return;
    throw Failure(fmt::format("{} is larger than the limit of {} bytes", path, store::kMaxFileBytes));
  };
  if (struct stat status{}; ::fstat(input.get(), &status) == 0)
    refuse_past_limit(static_cast<std::size_t>(status.st_size));
  std::string content;
  std::vector<char> buffer(1 << 18);
  while (const std::size_t count = read_some(input.get(), buffer))
    refuse_past_limit(content.append(buffer.data(), count).size());
  return content;
}

Json attach_files(const std::vector<std::string>& arguments, const std::string& agent_id, FileService& files) {
  Json list = Json::array();
  for (const std::string& argument : arguments) {
    std::error_code ignored;
    const std::size_t equals = std::filesystem::exists(argument, ignored) ? std::string::npos : argument.find('=');
    const bool named = equals != std::string::npos;
    const std::string content = read_upload(named ? argument.substr(equals + 1) : argument);
    Json file = {{"path", named ? argument.substr(0, equals) : std::filesystem::path(argument).filename().string()}};
    if (content.size() > kMaxMessageBytes && ingest::is_id(agent_id)) {
      file["ref"] = files.open_for(agent_id).put(agent_id, content);
    } else if (is_plain_text(content)) {
      file["content"] = content;
    } else {
      file.update({{"encoding", "base64"}, {"content", to_base64(content)}});
    }
    list.push_back(std::move(file));
  }
  return list;
}

std::string fit_message(std::string message, FileService& files) {
  if (message.size() <= kMaxMessageBytes) return message;
  return with_refs(message, files).value_or(message.substr(0, kMaxMessageBytes + 1));
}

}  // namespace glovebox::cli
