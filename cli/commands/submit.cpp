#include <algorithm>
#include <list>

#include "cli/commands/commands.h"
#include "cli/json.h"
#include "cli/presenter.h"
#include "cli/services.h"
#include "ingest/parse.h"
#include "ingest/producer.h"
#include "ingest/reader.h"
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
  std::optional<std::string> result;
};

// Even a message that is plainly unusable is sent, since the record should show it.
Line examine(std::string place, std::string_view message, const scrubber::Scrubber& scrubber) {
  const auto [key, request] = ingest::parse_request(message);
  Line line{std::move(place), key, request.has_value()};
  if (key && (scrubber.holds_provider_secret(key->id) || scrubber.holds_provider_secret(key->agent_id))) {
    line.key.reset();
    line.trouble = "an id holds a secret";
  } else if (!key) {
    line.trouble = scrubber.scrub(request.error().message).bytes();
  }
  return line;
}

std::vector<Line> send_all(JobInput& input, ingest::Producer& producer) {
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
      batch.push_back({lines.back().key.value_or(RequestKey{}).agent_id, std::move(*message)});
    }
    const ingest::Deliveries failures = producer.submit(batch);
    for (std::size_t i = 0; i < batch.size(); ++i) {
      if (failures[i]) lines[lines.size() - batch.size() + i].trouble = "Kafka did not take it: " + *failures[i];
    }
  }
  return lines;
}

// Lines that share a key get a result each. An accepted one belongs to the first well-formed line; a refusal to a
// malformed line if there is one, and otherwise to the last.
void hand_out(std::list<Line*>& waiting, std::string result) {
  const Json parsed = Json::parse(result, nullptr, false);
  if (!parsed.is_object() || waiting.empty()) return;
  const bool accepted = parsed.value("accepted", false);
  auto owner = std::ranges::find(waiting, accepted, &Line::well_formed);
  if (owner == waiting.end()) {
    if (accepted) return;
    --owner;
  }
  (*owner)->result = std::move(result);
  waiting.erase(owner);
}

void await_results(std::vector<Line>& lines, ingest::TopicReader& reader, std::chrono::seconds patience,
                   Presenter& presenter) {
  std::map<RequestKey, std::list<Line*>> waiting;
  for (Line& line : lines) {
    if (line.trouble.empty()) waiting[*line.key].push_back(&line);
  }
  auto deadline = Clock::now() + patience;
  for (Line& line : lines) {
    while (line.trouble.empty() && !line.result && Clock::now() < deadline) {
      auto published = reader.next(std::chrono::milliseconds(100));
      const auto owners = published ? waiting.find(published->key) : waiting.end();
      if (owners == waiting.end()) continue;
      hand_out(owners->second, std::move(published->value));
      deadline = Clock::now() + patience;
    }
    if (line.result) {
      presenter.result(*std::exchange(line.result, std::nullopt));
    } else {
      const auto silence = fmt::format("none came for {} s; is a worker running?", patience.count());
      presenter.no_result(line.place, line.trouble.empty() ? silence : line.trouble);
    }
  }
}

}  // namespace

int submit(const Invocation& invocation, const JobArguments& job, bool wait, std::int64_t timeout_s) {
  if (!job.out.empty() && !wait) throw Failure("--out needs --wait");
  FileService files(invocation.settings);
  JobInput input(job, files);
  Presenter presenter(job, invocation.json, files);
  const ingest::KafkaSettings kafka = kafka_settings(invocation.settings);
  ingest::Producer producer(kafka);
  producer.require_topic(Topic::kRequests);
  // Listening starts first, so that no result can come before it.
  std::optional<ingest::TopicReader> reader;
  if (wait) reader.emplace(kafka, Topic::kResults, ingest::TopicReader::From::kNow);
  std::vector<Line> lines = send_all(input, producer);

  if (reader) {
    await_results(lines, *reader, std::chrono::seconds(timeout_s), presenter);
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
