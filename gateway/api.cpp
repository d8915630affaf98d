#include "gateway/api.h"

#include "core/crypto.h"
#include "core/encoding.h"
#include "core/text.h"
#include "ingest/parse.h"
#include "ingest/structure.h"

namespace glovebox::gateway {
namespace {

using Kind = JobState::Kind;

constexpr std::int64_t kExecuteWaitS = 330;
constexpr std::int64_t kLongestWaitS = 600;
constexpr std::int64_t kCallsAtOnce = 64;
constexpr std::int64_t kTransfersAtOnce = 4;  // each is held in memory

std::chrono::seconds wait_of(const Exchange& exchange, std::int64_t otherwise) {
  return std::chrono::seconds(number_field(exchange.query(), "wait", kLongestWaitS).value_or(otherwise));
}

// The key says who the agent is, and an id is made up if there is none.
std::string completed(const std::string& body, const std::string& agent_id) {
  if (const auto fault = ingest::scan_structure(body).fault) throw Refusal(400, "invalid", *fault);
  Json request = Json::parse(body);
  if (!request.is_object()) throw Refusal(400, "invalid", "the body must be a JSON object");
  if (request.contains("cancel")) throw Refusal(400, "invalid", "to cancel a job, POST to /v1/jobs/{id}/cancel");
  if (request["id"].is_null()) request["id"] = "job-" + to_hex(random_bytes(12));
  if (request["agent_id"].is_null()) request["agent_id"] = agent_id;
  if (request["agent_id"] != agent_id) throw Refusal(403, "forbidden", "this key is for the agent " + agent_id);
  return request.dump();
}

RequestKey key_in_path(const Exchange& exchange, const AgentKey& caller) {
  if (!ingest::is_id(exchange.captured())) throw Refusal(404, "not_found", fmt::format("an id {}", ingest::kIdRule));
  return {caller.agent_id, exchange.captured()};
}

void answer(Exchange& exchange, const RequestKey& key, const JobState& state) {
  if (state.kind == Kind::kUnknown) throw Refusal(404, "not_found", "this agent has no job with this id");
  if (state.kind == Kind::kRefused) throw Refusal(400, "invalid", Json::parse(state.result.bytes()).at("reason"));
  if (state.kind == Kind::kConflict) {
    throw Refusal(409, "conflict", "this id was already used for a different request; send it under a new id");
  }
  if (state.kind != Kind::kFinal) exchange.set_header("Location", "/v1/jobs/" + key.id);
  if (state.kind == Kind::kPending)
    return exchange.reply(202, {{"id", key.id}, {"agent_id", key.agent_id}, {"status", "pending"}});
  exchange.reply(state.kind == Kind::kFinal ? 200 : 202, "application/json", state.result.bytes() + "\n");
}

}  // namespace

Api::Api(const Services& services, const Options& options, const std::stop_token& stop)
    : services_(services),
      options_(options),
      jobs_(services, stop),
      calls_(options.calls_per_minute, kCallsAtOnce),
      transfers_(options.calls_per_minute, kTransfersAtOnce) {}

std::vector<Route> Api::routes() {
  const auto guarded = [this](auto handle, auto... more) {
    return [this, handle, more...](Exchange& exchange) {
      const AgentKey caller = authenticate(exchange);
      const Throttle::Pass pass(calls_, caller.agent_id);
      (this->*handle)(exchange, caller, more...);
    };
  };
  return {{Method::kPost, "/v1/execute", guarded(&Api::submit, kExecuteWaitS)},
          {Method::kPost, "/v1/jobs", guarded(&Api::submit, std::int64_t{0})},
          {Method::kGet, "/v1/jobs/(.{1,200})", guarded(&Api::show)},
          {Method::kPost, "/v1/jobs/(.{1,200})/cancel", guarded(&Api::cancel)},
          {Method::kDelete, "/v1/jobs/(.{1,200})", guarded(&Api::cancel)},
          {Method::kPost, "/v1/files", guarded(&Api::upload)},
          {Method::kGet, "/v1/files/(.{1,200})", guarded(&Api::download)},
          {Method::kGet, "/v1/openapi\\.json",
           [](Exchange& exchange) { exchange.reply(200, "application/json", std::string(asset("openapi.json"))); }},
          {Method::kGet, "/healthz", [](Exchange& exchange) { exchange.reply(200, "text/plain", "alive\n"); }}};
}

AgentKey Api::authenticate(const Exchange& exchange) const {
  std::string given = exchange.header("X-API-Key");
  if (const std::string header = exchange.header("Authorization");
      given.empty() && lower_ascii(header).starts_with("bearer ")) {
    given = header.substr(header.find(' '));
  }
  if (given.empty()) throw Refusal(401, "unauthorized", "give an API key in X-API-Key, or as a Bearer token");
  const auto registry = services_.agent_keys.read(services_.database);
  const AgentKey* key = registry->find_bearer(trim(given));
  if (key == nullptr || key->role != Role::kApi)
    throw Refusal(401, "unauthorized", "this is not an API key, or it has been revoked");
  return *key;
}

void Api::submit(Exchange& exchange, const AgentKey& caller, std::int64_t default_wait_s) {
  const auto longest = wait_of(exchange, default_wait_s);
  std::string message = completed(exchange.body(kMaxMessageBytes), caller.agent_id);
  const auto [key, request, cancels] = ingest::parse_request(message);
  if (!request) throw Refusal(400, "invalid", request.error().message);
  if (services_.holds_secret(key->id))
    throw Refusal(400, "invalid", "the id holds a secret, and ids are kept for ever");

  const std::string content = ingest::canonical_content(*request);
  const JobState before = jobs_.await(*key, {}, false, content);
  if (before.kind == Kind::kFinal || before.kind == Kind::kConflict) return answer(exchange, *key, before);
  jobs_.send(*key, std::move(message), caller.id, ingest::parse_traceparent(exchange.header("traceparent")));
  answer(exchange, *key, jobs_.await(*key, longest, false, content));
}

void Api::show(Exchange& exchange, const AgentKey& caller) {
  const RequestKey key = key_in_path(exchange, caller);
  answer(exchange, key, jobs_.await(key, wait_of(exchange, 0), field(exchange.query(), "final") == "true"));
}

void Api::cancel(Exchange& exchange, const AgentKey& caller) {
  const RequestKey key = key_in_path(exchange, caller);
  const auto longest = wait_of(exchange, 0);
  if (const Kind kind = jobs_.await(key, {}).kind; kind == Kind::kPending || kind == Kind::kHeld) {
    jobs_.send(key, ingest::cancel_message(key), "", "");
  }
  answer(exchange, key, jobs_.await(key, longest, /*until_final=*/true));
}

void Api::upload(Exchange& exchange, const AgentKey& caller) {
  const Throttle::Pass pass(transfers_, caller.agent_id);
  const std::string content = exchange.body(static_cast<std::size_t>(options_.max_upload_mb) << 20);
  exchange.reply(201, {{"ref", services_.files.put(caller.agent_id, content)}, {"size", content.size()}});
}

void Api::download(Exchange& exchange, const AgentKey& caller) {
  const Throttle::Pass pass(transfers_, caller.agent_id);
  auto content = services_.files.get(caller.agent_id, key_in_path(exchange, caller).id);
  if (!content) throw Refusal(404, "not_found", content.error().message);
  exchange.set_header("Content-Disposition", "attachment");
  exchange.reply(200, "application/octet-stream", std::move(*content));
}

}  // namespace glovebox::gateway
