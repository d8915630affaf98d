// What the auditor is told. Job text is `Scrubbed`; every plain string is an id, a digest or a word of our own.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "core/finding.h"
#include "core/message.h"
#include "core/outcome.h"
#include "core/scrubbed.h"

namespace glovebox::auditor {

struct Redaction {
  Secret secret;
  Scrubbed where;  // `stdout`, `code`, `file:plot.txt` and so on
};

struct ReportedFinding {
  Finding finding;
  Scrubbed evidence;
  std::optional<Redaction> leak;
  bool alert = true;
  std::string raised_as;  // if it was an alert when the job was held, that alert's id
};

struct RaisedAlert {
  std::string rule;
  std::int64_t line = 0;
  std::string id;
};

// An alert that is raised if this outcome is its agent's `count`th with one of the statuses.
struct BurstRule {
  std::span<const Status> statuses;
  std::int64_t count = 0;
  std::chrono::seconds within{};
  Finding finding;
};

struct ReportedFile {
  Scrubbed path;
  std::string media_type;
  std::int64_t size = 0;
  std::string sha256;  // of the scrubbed content
  Scrubbed content;
  std::string ref;    // if not empty, the content is in the file store, and the record has only its digest
  Scrubbed withheld;  // if not empty, why there is no content
};

// An Event as the record tells it.
struct ReportedEvent {
  Act act = Act::kSystemCall;
  std::string call;
  Scrubbed target;
  std::int64_t count = 0;
  bool routine = false;
};

// A request as the record tells it.
struct Admission {
  std::string language;
  std::string code_digest;
  Limits limits;
  std::optional<std::int64_t> configuration;  // the record of the policy that applied
  std::optional<std::int64_t> decision;       // of a job that was held, the record of its approval or veto
  Scrubbed code;
  Scrubbed stdin_text;
  Scrubbed user_id;
  Scrubbed profile;
  Scrubbed task;
  std::vector<std::pair<Scrubbed, Scrubbed>> labels;
  std::vector<Scrubbed> secrets;  // names
  std::vector<ReportedFile> files;
  Scrubbed workspace;
};

// Stands among the controls of a job that has a way out, and so may have effects that a retry would repeat.
inline constexpr std::string_view kEgressControl = "egress-proxy";

// How a job is confined.
struct Confinement {
  std::string backend;
  std::vector<std::string> controls;
  std::string image;  // a digest, or empty
};

// What became of the workspace of a job that ran in one.
struct ReportedWorkspace {
  std::int64_t size = 0;  // of its files as they now stand
  Scrubbed unsaved;       // if not empty, why the job's changes are not in it
};

// An outcome as the record and the result tell it.
struct Report {
  Status status = Status::kError;
  Scrubbed reason;
  std::optional<int> exit_code;
  std::optional<int> signal;
  std::optional<Limit> limit_hit;
  Usage usage;
  Scrubbed stdout_text;
  Scrubbed stderr_text;
  bool stdout_truncated = false;
  bool stderr_truncated = false;
  std::vector<ReportedFile> files;
  std::vector<Redaction> redactions;
  std::vector<ReportedFinding> findings;
  std::vector<ReportedEvent> events;
  bool events_overflow = false;
  std::optional<BurstRule> burst;
  std::vector<Passage<Scrubbed>> connections;
  std::optional<ReportedWorkspace> workspace;
};

enum class Cause { kMalformed, kConflict, kSecretInId, kUnknownRef, kUnauthenticated, kUnknownRequest, kWorkspaceHeld };
constexpr auto names_of(Cause /*tag*/) {
  return names("malformed", "conflict", "secret_in_id", "unknown_ref", "unauthenticated", "unknown_request",
               "workspace_held");
}

// A message that cannot be used. It claims no key.
struct Rejection {
  Cause cause = Cause::kMalformed;
  Scrubbed reason;
  std::optional<RequestKey> key;  // if set, an `invalid` result is owed
  std::optional<Origin> origin;
  Scrubbed message;
  bool truncated = false;
  std::int64_t size = 0;
  std::string traceparent;
};

}  // namespace glovebox::auditor
