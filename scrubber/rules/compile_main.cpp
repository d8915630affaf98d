// Run by the build, so that the program neither parses nor compiles its stock rules when it starts.
#include <cstdio>
#include <exception>
#include <span>

#include "core/files.h"
#include "scrubber/match/catalog.h"
#include "scrubber/rules/rule.h"

int main(int argc, char** argv) {
  using namespace glovebox;
  using namespace glovebox::scrubber;
  try {
    const std::span arguments(argv, static_cast<std::size_t>(argc));
    if (arguments.size() < 4) throw Failure("usage: compile_scrubber_rules RULES_OUT KEYWORDS_OUT FILE.toml...");
    std::vector<Rule> rules;
    for (const char* path : arguments.subspan(3)) or_throw(parse_rules(or_throw(read_file(path)), path, rules));
    replace_file(arguments[1], pack_rules(rules), 0644);
    replace_file(arguments[2], Catalog(matchers_for(rules)).index().serialize(), 0644);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
