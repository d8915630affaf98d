#include <fcntl.h>
#include <unistd.h>

#include "cli/attachments.h"
#include "cli/commands/commands.h"
#include "ingest/parse.h"

namespace glovebox::cli {

int put(const Invocation& invocation, const std::string& path, const std::string& agent_id) {
  if (!ingest::is_id(agent_id)) throw Failure(fmt::format("--agent {}", ingest::kIdRule));
  const std::string content = read_upload(path);
  FileService files(invocation.settings);
  const store::FileStore& store = files.open_for(agent_id);
  store.sweep();
  const std::string ref = store.put(agent_id, content);
  if (invocation.json) {
    print_json({{"ref", ref},
                {"agent_id", agent_id},
                {"size", content.size()},
                {"lifetime_s", invocation.settings.file_lifetime_s}});
  } else {
    print_line(ref);
  }
  return kExitDone;
}

int fetch(const Invocation& invocation, const std::string& ref, const std::string& agent_id, const std::string& out) {
  if (!ingest::is_id(agent_id)) throw Failure(fmt::format("--agent {}", ingest::kIdRule));
  if (invocation.json && out.empty()) throw Failure("with --json, give --out a path for the content");
  const auto content = FileService(invocation.settings).open_for(agent_id).get(agent_id, ref);
  if (!content) {
    say("glovebox: " + content.error().message);
    return kExitFailed;
  }
  if (out.empty()) {
    pass_through(STDOUT_FILENO, *content);
  } else {
    const Fd file(::open(out.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
    if (!file) throw_errno(fmt::format("cannot write {}", out));
    write_all(file.get(), *content);
  }
  if (invocation.json) print_json({{"ref", ref}, {"path", out}, {"size", content->size()}});
  return kExitDone;
}

}  // namespace glovebox::cli
