// The commands. Each returns its exit code, and throws Failure where there is no way to run.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "auditor/proof/checkpoint.h"
#include "auditor/queries.h"
#include "cli/filter_arguments.h"
#include "cli/job_input.h"
#include "cli/settings.h"

namespace glovebox::cli {

inline constexpr int kExitDone = 0;
inline constexpr int kExitFailed = 1;
inline constexpr int kExitCannotRun = 2;

// What every command gets.
struct Invocation {
  Flags flags;
  Settings settings;
  bool json = false;
};

int local_up(Invocation invocation, bool with_worker);
int local_down(const Invocation& invocation);
int local_env(const Invocation& invocation);
int local_status(const Invocation& invocation);

int serve(const Invocation& invocation, const std::string& ready_file);
int run(Invocation invocation, const JobArguments& job);
int submit(const Invocation& invocation, const JobArguments& job, bool wait, std::int64_t timeout_s);
int alerts(const Invocation& invocation, bool follow);

int put(const Invocation& invocation, const std::string& path, const std::string& agent_id);
int fetch(const Invocation& invocation, const std::string& ref, const std::string& agent_id, const std::string& out);

struct ScrubArguments {
  std::string path = "-";
  std::string report;
  std::vector<std::string> rule_files;
  std::vector<std::string> packs;
  std::vector<std::string> secrets;  // names
};

int scrub(const Invocation& invocation, const ScrubArguments& arguments);
int inspect(const Invocation& invocation, const std::vector<std::string>& paths, const std::string& language);

struct ListArguments {
  FilterArguments filter;
  auditor::Page page;
  bool all = false;
  bool csv = false;
  bool rejections = false;
};

struct ShowArguments {
  std::string id;
  std::string agent_id;
  std::optional<std::int64_t> seq;
};

int audit_list(const Invocation& invocation, const ListArguments& arguments);
int audit_show(const Invocation& invocation, const ShowArguments& arguments);

int verify_bundle(const Invocation& invocation, const std::string& path);
// The file's and the topic's. A broker that cannot be reached is remarked on, since the file may be all there is.
std::vector<auditor::Checkpoint> kept_checkpoints(const Settings& settings, const PublicKeys& keys);

int migrate(const Invocation& invocation);
int doctor(const Invocation& invocation);

}  // namespace glovebox::cli
