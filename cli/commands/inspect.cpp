#include "cli/commands/commands.h"
#include "cli/json.h"
#include "core/text.h"
#include "ingest/normalise.h"
#include "policy/inspector.h"

namespace glovebox::cli {
namespace {

constexpr std::size_t kMaxSourceBytes = 16 << 20;

std::vector<Finding> inspect_file(const policy::Inspector& inspector, const std::string& path,
                                  const std::string& given_language) {
  const ingest::Code code = ingest::normalise_code(TextInput(path).rest(kMaxSourceBytes));
  std::string language =
      given_language.empty() ? guess_language(path, code.text) : ingest::normalise_language(given_language);
  if (language.empty()) language = code.fence_language.empty() ? Request().language : code.fence_language;
  return inspector.inspect(language, code.text);
}

void print_findings(const std::string& path, const std::vector<Finding>& findings, bool json) {
  Json list = Json::array();
  for (const Finding& finding : findings) {
    list.push_back({{"rule", finding.rule},
                    {"severity", name_of(finding.severity)},
                    {"line", finding.line},
                    {"technique", finding.technique},
                    {"explanation", finding.explanation}});
    if (json) continue;
    print_line(fmt::format("{}:{}: {} {}: {}", for_terminal(path, false), finding.line, name_of(finding.severity),
                           finding.rule, finding.explanation));
  }
  if (json) print_json({{"file", path}, {"findings", list}});
}

}  // namespace

int inspect(const Invocation& invocation, const std::vector<std::string>& paths, const std::string& language) {
  const policy::Inspector inspector;
  int exit_code = kExitDone;
  for (const std::string& path : paths) {
    try {
      print_findings(path, inspect_file(inspector, path, language), invocation.json);
    } catch (const Failure& error) {
      say(fmt::format("glovebox: {}", error.what()));
      exit_code = kExitCannotRun;
    }
  }
  return exit_code;
}

}  // namespace glovebox::cli
