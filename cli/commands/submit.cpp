#include <algorithm>
#include <list>

#include "cli/commands/commands.h"
#include "cli/courier.h"
#include "cli/json.h"
#include "cli/presenter.h"
#include "cli/progress.h"
#include "ingest/parse.h"
#include "scrubber/scrubber.h"

namespace glovebox::cli {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t kBatchMessages = 500;
constexpr std::size_t kBatchBytes = 8 << 20;

// One message of the input, and what came of it.
struct Line {
  std::string place;
  std::optional<RequestKey> key;
  bool well_formed = false;
  std::string trouble;  // why no result will come
  Origin origin;
  std::optional<std::string> result;
};

// Even a message that is plainly unusable is sent, since the record should show it.
Line examine(std::string place, std::string_view message, const scrubber::Scrubber& scrubber) {
  const auto [key, request, cancels] = ingest::parse_request(message);
  Line line{std::move(place), key, request.has_value()};
  if (key && (scrubber.holds_provider_secret(key->id) || scrubber.holds_provider_secret(key->agent_id))) {
    line.key.reset();
    line.trouble = "an id holds a secret";
  } else if (!key) {
    line.trouble = scrubber.scrub(request.error().message).bytes();
  }
  return line;
}

std::vector<Line> send_all(JobInput& input, Courier& courier, const std::string& traceparent) {
  const scrubber::Scrubber scrubber;
  std::vector<Line> lines;
  for (bool more = true; more;) {
    std::vector<ingest::RawRequest> batch;
    for (std::size_t bytes = 0; batch.size() < kBatchMessages && bytes < kBatchBytes;) {
      auto message = input.next_message();
      more = message.has_value();
      if (!more) break;
      lines.push_back(examine(input.place(), *message, scrubber));
      bytes += message->size();
      batch.push_back({lines.back().key.value_or(RequestKey{}).agent_id, std::move(*message), {}, traceparent});
    }
    const ingest::Deliveries deliveries = courier.send(batch);
    for (std::size_t i = 0; i < batch.size(); ++i) {
      Line& line = lines[lines.size() - batch.size() + i];
      line.origin = deliveries[i].value_or(Origin());
      if (!deliveries[i]) line.trouble = "Kafka did not take it: " + deliveries[i].error().message;
    }
  }
  return lines;
}

// Lines that share a key get a result each. A refusal names its message, and an accepted result belongs to the first
// well-formed line.
void hand_out(std::list<Line*>& waiting, ingest::Published result, Progress& progress) {
  const Json parsed = Json::parse(result.value, nullptr, false);
  if (!parsed.is_object()) return;
  const bool accepted = parsed.value("accepted", Json()) == true;
  const auto owner = std::ranges::find_if(
      waiting, [&](const Line* line) { return accepted ? line->well_formed : may_answer(result, line->origin); });
  if (owner == waiting.end()) return;
  progress.count(plain(parsed.value("status", Json())));
  (*owner)->result = std::move(result.value);
  waiting.erase(owner);
}

void await_results(std::vector<Line>& lines, Courier& courier, std::chrono::seconds patience, Presenter& presenter,
                   Progress& progress) {
  std::map<RequestKey, std::list<Line*>> waiting;
  for (Line& line : lines) {
    if (line.trouble.empty()) waiting[*line.key].push_back(&line);
  }
  progress.expect(lines.size());
  auto deadline = Clock::now() + patience;
  for (Line& line : lines) {
    while (line.trouble.empty() && !line.result && Clock::now() < deadline) {
      progress.draw();
      auto published = courier.next();
      const auto owners = published ? waiting.find(published->key) : waiting.end();
      if (owners == waiting.end()) continue;
      hand_out(owners->second, std::move(*published), progress);
      deadline = Clock::now() + patience;
    }
    progress.clear();
    if (line.result) {
      presenter.result(*std::exchange(line.result, std::nullopt));
    } else {
      const auto silence = fmt::format("none came for {} s; is a worker running?", patience.count());
      presenter.no_result(line.place, line.trouble.empty() ? silence : line.trouble);
    }
  }
  progress.summarise();
}

}  // namespace

int submit(const Invocation& invocation, const JobArguments& job, bool wait, std::int64_t timeout_s) {
  if (!job.out.empty() && !wait) throw Failure("--out needs --wait");
  const std::string traceparent = traceparent_of(job);
  FileService files(invocation.settings);
  JobInput input(job, files);
  Presenter presenter(job, invocation.json, files);
  Progress progress(!job.requests.empty());
  Courier courier(invocation.settings, wait);
  std::vector<Line> lines = send_all(input, courier, traceparent);

  if (wait) {
    await_results(lines, courier, std::chrono::seconds(timeout_s), presenter, progress);
    return presenter.exit_code();
  }
  for (const Line& line : lines) {
    if (!line.trouble.empty()) {
      presenter.no_result(line.place, line.trouble);
    } else if (invocation.json) {
      print_json({{"id", line.key->id}, {"agent_id", line.key->agent_id}});
    } else {
      print_line(line.key->id);
    }
  }
  return presenter.exit_code();
}

}  // namespace glovebox::cli
