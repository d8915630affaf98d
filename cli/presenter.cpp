#include "cli/presenter.h"

#include <fmt/core.h>
#include <unistd.h>

#include "cli/json.h"
#include "core/text.h"

namespace glovebox::cli {
namespace {

void remark(std::string_view text) { say("glovebox: " + for_terminal(text, false)); }

void tell(const Json& result) {
  for (const auto& [name, fd] : {std::pair("stdout", STDOUT_FILENO), std::pair("stderr", STDERR_FILENO)}) {
    pass_through(fd, result.at(name).get<std::string>());
  }
  for (const auto& [name, cut] : result.at("truncated").items()) {
    if (cut == true) remark(fmt::format("{} was cut", name));
  }
  for (const Json& file : result.at("files")) {
    remark(fmt::format("file {} ({}, {} bytes){}", plain(file.at("path")), plain(file.at("media_type")),
                       plain(file.at("size")),
                       file.contains("withheld") ? " withheld: " + plain(file.at("withheld")) : ""));
  }
  for (const Json& redaction : result.at("redactions")) {
    remark(fmt::format("redacted {} {} in {}", plain(redaction.at("count")), plain(redaction.at("rule")),
                       plain(redaction.at("where"))));
  }
  for (const Json& alert : result.at("alerts")) {
    remark(fmt::format("{} alert: {}", plain(alert.at("severity")), plain(alert.at("rule"))));
  }
  if (result.at("status") != "ok")
    remark(fmt::format("{}: {}", plain(result.at("status")), plain(result.at("reason"))));
}

}  // namespace

void Presenter::result(std::string_view document) {
  if (many_ || json_) print_line(document);
  if (many_) return;
  const Json result = Json::parse(document);
  if (!json_) tell(result);
  failed_ = result.at("status") != "ok";
}

void Presenter::no_result(std::string_view place, std::string_view why) {
  remark(fmt::format("{}: no result: {}", place, why));
  failed_ = true;
}

}  // namespace glovebox::cli
