// Finding executions. The list holds no code or output, so only a search of those is recorded.
#include "auditor/queries.h"
#include "core/outcome.h"
#include "gateway/console/parts.h"
#include "gateway/console/visit.h"

namespace glovebox::gateway::console {
namespace {

constexpr std::int64_t kPageRows = 50;

struct Input {
  const char* name;
  const char* label;
  const char* hint = "";
};

constexpr Input kCommon[] = {{"agent", "Agent"},
                             {"user", "User"},
                             {"id", "Request id"},
                             {"text", "Text in code or output"},
                             {"since", "Since", "7d, yesterday, 2026-12-01"},
                             {"until", "Until", "today, 1 Dec 2026"}};
constexpr Input kRare[] = {{"rule", "Rule", "secret-in-output"},
                           {"label", "Label", "team=risk"},
                           {"fingerprint", "Secret's fingerprint"},
                           {"code-digest", "Code digest"},
                           {"auth", "Authentication", "none, ed25519, delegate"},
                           {"key-id", "Key id"},
                           {"granted", "Secret granted"},
                           {"workspace", "Workspace"},
                           {"backend", "Sandbox", "namespaces, gvisor"},
                           {"host", "Host reached"},
                           {"trace-id", "Trace id"},
                           {"topic", "Topic"},
                           {"partition", "Partition"},
                           {"offset", "Offset"}};

Html inputs(std::span<const Input> list, const Fields& fields) {
  Html html;
  for (const auto& [name, label, hint] : list) {
    html += Html(R"(<label>{} <input name="{}" value="{}" placeholder="{}"></label>)", label, name, field(fields, name),
                 hint);
  }
  return html;
}

Html choice(const char* name, const char* label, std::span<const std::string_view> values, const Fields& fields) {
  Html options(R"(<option value="">Any</option>)");
  for (const std::string_view value : values)
    options += Html("<option {}>{}</option>", value == field(fields, name) ? "selected" : "", value);
  return Html(R"(<label>{} <select name="{}">{}</select></label>)", label, name, options);
}

Html search_form(const Fields& fields) {
  std::vector<std::string_view> statuses(kNames<Status>.begin(), kNames<Status>.end());
  std::erase(statuses, name_of(Status::kInvalid));
  statuses.push_back(auditor::kUnfinished);
  const bool opened = std::ranges::any_of(kRare, [&](const Input& input) { return fields.contains(input.name); });
  return Html(R"(<form class="card" action="/console/search" role="search"><div class="fields">{}{}{}</div>
<details {}><summary>More filters</summary><div class="fields">{}</div></details>
<p class="actions"><button>Search</button> <a href="/console/search">Clear</a></p></form>)",
              inputs(kCommon, fields), choice("status", "Status", statuses, fields),
              choice("severity", "Alert of at least", kNames<Severity>, fields), opened ? "open" : "",
              inputs(kRare, fields));
}

Html exports(const Visit& visit) {
  Html filters;
  for (const auto& [name, value] : visit.filter_fields())
    filters += Html(R"(<input type="hidden" name="{}" value="{}">)", name, value);
  return card(
      "Export all matches",
      Html(
          R"({}{}<div class="actions"><label>Reason, for the record <input name="reason" required maxlength="1000"></label>
<label class="check"><input type="checkbox" name="payloads"> With code and output</label><button>Download evidence</button>
<a href="{}">Download CSV</a></div></form><p class="note">Evidence can be checked away from here, with <code>glovebox audit verify --bundle</code>.</p>)",
          visit.form("/console/evidence"), filters, link("/console/csv", visit.filter_fields())));
}

Html matches(const Visit& visit, const auditor::Filter& filter) {
  if (!filter.texts.empty()) visit.record_view("search", std::nullopt, filter);
  auto found = auditor::list_executions(visit.services.database, filter,
                                        {number_field(visit.fields, "before", INT64_MAX), kPageRows + 1});
  if (found.empty()) return Html(R"(<p class="card note" role="status">No execution matches.</p>)");
  const bool more = std::ssize(found) > kPageRows;
  if (more) found.pop_back();
  Html rows;
  for (const Scrubbed& document : found) {
    const Json row = Json::parse(document.bytes());
    rows += Html("<tr><td>{}</td><td>{}</td><td>{}</td><td>{}</td><td>{}</td><td>{}</td><td>{}</td><td>{}</td></tr>",
                 moment(row.at("recorded_at")),
                 job_link("/console/execution", row.at("agent_id"), row.at("request_id")), row.at("agent_id"),
                 row.at("user_id"), badge(row.at("status")), row.at("wall_ms"), row.at("redactions"), row.at("alerts"));
  }
  Html list = table({"Time (UTC)", "Request", "Agent", "User", "Status", "ms", "Redactions", "Alerts"}, rows);
  Fields older = visit.filter_fields();
  older.emplace("before", Json::parse(found.back().bytes()).at("seq").dump());
  if (more) list += Html(R"(<p><a rel="next" href="{}">Older</a></p>)", link("/console/search", older));
  return card("Executions", list) += exports(visit);
}

}  // namespace

void search(const Visit& visit) {
  const auto filter = visit.services.filter_of(visit.filter_fields());
  // What was typed is shown again, and may be a secret that the filter refused.
  Fields typed;
  for (const auto& [name, value] : visit.fields)
    typed.emplace(name, filter ? value : visit.services.redactor.scrub(value).bytes());
  const Html found = filter ? matches(visit, *filter)
                            : Html(R"(<p class="warning" role="alert">{}</p>)",
                                   visit.services.redactor.scrub(filter.error().message).bytes());
  visit.show("Search", "Search", Html("<h1>Search</h1>{}{}", search_form(typed), found));
}

}  // namespace glovebox::gateway::console
