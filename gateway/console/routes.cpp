#include "gateway/console/routes.h"

#include "core/clock.h"
#include "core/crypto.h"
#include "core/encoding.h"
#include "core/text.h"
#include "gateway/console/visit.h"
#include "gateway/throttle.h"

namespace glovebox::gateway::console {
namespace {

constexpr std::string_view kCookie = "glovebox_session=";
constexpr std::string_view kSealedAs = "console session";
constexpr std::int64_t kSessionS = 8 * 3600;
constexpr const char* kHtml = "text/html; charset=utf-8";

bool is_person(const AgentKey* key) {
  return key != nullptr && !key->revoked_us && (key->role == Role::kViewer || key->role == Role::kApprover);
}

void set_session(Exchange& exchange, const Options& options, std::string_view value) {
  exchange.set_header("Set-Cookie",
                      fmt::format("{}{}; Path=/console; Max-Age={}; HttpOnly; SameSite=Strict{}", kCookie, value,
                                  value.empty() ? 0 : kSessionS, options.secure ? "; Secure" : ""));
}

void ask_for_key(Exchange& exchange, int status, std::string_view trouble) {
  const Html content(
      R"(<section class="card narrow"><h1>Sign in</h1>{}<form method="post" action="/console/sign-in" class="stack">
<label>Console key <input type="password" name="key" autocomplete="current-password" required autofocus></label>
<button>Sign in</button></form><p class="note">The operator makes one with <code>glovebox keys issue NAME --console viewer</code>.
Each look at a job's code or output is recorded under your name.</p></section>)",
      trouble.empty() ? Html() : Html(R"(<p class="warning" role="alert">{}</p>)", trouble));
  exchange.reply(status, kHtml, page("Sign in", {}, content).text());
}

// The session is the key's id and an end, sealed. So any gateway can open it, and revoking the key ends it.
void sign_in(const Services& services, const Options& options, Exchange& exchange) {
  if (exchange.header("Sec-Fetch-Site") == "cross-site")
    throw Refusal(403, "forbidden", "Sign in from this site's own page.");
  const auto registry = services.agent_keys.read(services.database);
  const AgentKey* key = registry->find_bearer(trim(field(exchange.form(), "key")));
  if (!is_person(key)) return ask_for_key(exchange, 401, "That is not a console key, or it has been revoked.");
  const Json session = {key->id, now_us() + kSessionS * 1'000'000};
  set_session(exchange, options, to_hex(services.keys.seal(session.dump(), kSealedAs)));
  redirect(exchange, "/console");
}

std::optional<Visit> recognise(const Services& services, Exchange& exchange) {
  const std::string cookies = exchange.header("Cookie");
  const std::size_t start = cookies.find(kCookie);
  if (start == std::string::npos) return std::nullopt;
  const std::string sealed = cookies.substr(start + kCookie.size(), cookies.find(';', start) - start - kCookie.size());
  const auto opened = services.keys.open(from_hex(sealed).value_or(""), kSealedAs);
  if (!opened) return std::nullopt;
  const Json session = Json::parse(*opened);
  const auto registry = services.agent_keys.read(services.database);
  const AgentKey* key = registry->find(session.at(0));
  if (!is_person(key) || session.at(1) < now_us()) return std::nullopt;
  return Visit{services, exchange, *key, services.keys.tag(Purpose::kDigest, "form\n" + sealed)};
}

}  // namespace

void explain(Exchange& exchange, int status, const char* /*code*/, const Scrubbed& message) {
  const Html content(
      R"(<section class="card narrow"><h1>That did not work</h1><p role="alert">{}</p><p><a href="/console">Go to the overview</a></p></section>)",
      message.bytes());
  exchange.reply(status, kHtml, page("Error", {}, content).text());
}

std::vector<Route> routes(const Services& services, const Options& options) {
  const auto throttle = std::make_shared<Throttle>(options.calls_per_minute, 16);
  const auto guarded = [&](Method method, const char* path, const std::function<void(const Visit&)>& handle) {
    return Route{
        method, path, [&services, throttle, method, handle](Exchange& exchange) {
          std::optional<Visit> visit = recognise(services, exchange);
          if (!visit) return redirect(exchange, "/console/sign-in");
          const Throttle::Pass pass(*throttle, visit->person.id);
          visit->fields = method == Method::kGet ? exchange.query() : exchange.form();
          if (method != Method::kGet && !equal_in_constant_time(field(visit->fields, "token"), visit->form_token)) {
            throw Refusal(403, "forbidden", "That form is from another session. Load its page again.");
          }
          handle(*visit);
        }};
  };
  const auto sign_out = [&options](const Visit& visit) {
    set_session(visit.exchange, options, "");
    redirect(visit.exchange, "/console/sign-in");
  };
  return {{Method::kGet, "/", [](Exchange& exchange) { redirect(exchange, "/console"); }},
          {Method::kGet, "/console/style\\.css",
           [](Exchange& exchange) { exchange.reply(200, "text/css", std::string(asset("style.css"))); }},
          {Method::kGet, "/console/sign-in", [](Exchange& exchange) { ask_for_key(exchange, 200, ""); }},
          {Method::kPost, "/console/sign-in", [&](Exchange& exchange) { sign_in(services, options, exchange); }},
          guarded(Method::kPost, "/console/sign-out", sign_out),
          guarded(Method::kGet, "/console/?", overview),
          guarded(Method::kGet, "/console/search", search),
          guarded(Method::kGet, "/console/execution", execution),
          guarded(Method::kGet, "/console/file", download_file),
          guarded(Method::kGet, "/console/proof", download_proof),
          guarded(Method::kGet, "/console/csv", download_csv),
          guarded(Method::kPost, "/console/evidence", download_evidence),
          guarded(Method::kGet, "/console/approvals", approval_queue),
          guarded(Method::kGet, "/console/held", held_job),
          guarded(Method::kPost, "/console/decide", decide)};
}

}  // namespace glovebox::gateway::console
