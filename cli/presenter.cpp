#include "cli/presenter.h"

#include <fmt/core.h>
#include <unistd.h>

#include "cli/json.h"
#include "core/text.h"

namespace glovebox::cli {
namespace {

void remark(std::string_view text) { say("glovebox: " + for_terminal(text, false)); }

std::string fate_of(const Json& file, bool saved) {
  if (file.contains("withheld")) return " is withheld: " + plain(file.at("withheld"));
  if (saved) return "";
  return file.contains("ref") ? " has the ref " + plain(file.at("ref")) : "; --out DIR saves it";
}

void tell(const Json& result, bool saved) {
  for (const auto& [name, fd] : {std::pair("stdout", STDOUT_FILENO), std::pair("stderr", STDERR_FILENO)}) {
    pass_through(fd, result.at(name).get<std::string>());
  }
  for (const auto& [name, cut] : result.at("truncated").items()) {
    if (cut == true) remark(fmt::format("{} was cut", name));
  }
  for (const Json& file : result.at("files")) {
    remark(fmt::format("file {} ({}, {} bytes){}", plain(file.at("path")), plain(file.at("media_type")),
                       plain(file.at("size")), fate_of(file, saved)));
  }
  for (const Json& redaction : result.at("redactions")) {
    const std::string name = redaction.contains("name") ? fmt::format(" ({})", plain(redaction.at("name"))) : "";
    remark(fmt::format("redacted {} {}{} in {}", plain(redaction.at("count")), plain(redaction.at("rule")), name,
                       plain(redaction.at("where"))));
  }
  for (const Json& blocked : result.value("blocked", Json::array())) {
    remark(fmt::format("blocked {} {} ({})", plain(blocked.at("kind")), plain(blocked.at("target")),
                       plain(blocked.at("count"))));
  }
  for (const Json& alert : result.at("alerts")) {
    remark(fmt::format("{} alert: {}", plain(alert.at("severity")), plain(alert.at("rule"))));
  }
  if (result.at("status") == "ok" && result.contains("workspace") && result.at("workspace").at("saved") == false)
    remark(plain(result.at("workspace").at("reason")));
  if (result.at("status") != "ok")
    remark(fmt::format("{}: {}", plain(result.at("status")), plain(result.at("reason"))));
}

}  // namespace

Presenter::Presenter(const JobArguments& arguments, bool json, FileService& files)
    : many_(!arguments.requests.empty()), json_(json) {
  if (!arguments.out.empty()) out_.emplace(arguments.out, many_, files);
}

void Presenter::save_files(const Json& result) {
  for (const Json& file : result.at("files")) {
    const auto saved = file.contains("withheld") ? Expected<void>() : out_->save(result, file);
    if (saved) continue;
    remark(
        fmt::format("{}: {} was not saved: {}", plain(result.at("id")), plain(file.at("path")), saved.error().message));
    failed_ = true;
  }
}

void Presenter::result(std::string_view document) {
  const Json result = many_ && !out_ ? Json() : Json::parse(document);
  if (out_) save_files(result);
  if (many_ || json_) {
    pass_through(STDOUT_FILENO, fmt::format("{}\n", document));
  } else {
    tell(result, out_.has_value());
  }
  failed_ = failed_ || (!many_ && result.at("status") != "ok");
}

void Presenter::no_result(std::string_view place, std::string_view why) {
  remark(fmt::format("{}: no result: {}", place, why));
  failed_ = true;
}

}  // namespace glovebox::cli
