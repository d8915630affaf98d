#include "gateway/console/visit.h"

#include "ingest/parse.h"

namespace glovebox::gateway::console {

Html page(std::string_view title, const Html& header, const Html& content) {
  return Html(R"(<!doctype html><html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1"><title>{} · Glovebox</title>
<link rel="stylesheet" href="/console/style.css"></head><body><a class="skip" href="#content">Skip to the content</a>
<header><a class="brand" href="/console">Glovebox</a>{}</header><main id="content" tabindex="-1">{}</main></body></html>)",
              title, header, content);
}

void redirect(Exchange& exchange, const std::string& url) {
  exchange.set_header("Location", url);
  exchange.reply(303, "text/plain", "");
}

Html Visit::form(std::string_view action) const {
  return Html(R"(<form method="post" action="{}"><input type="hidden" name="token" value="{}">)", action, form_token);
}

void Visit::show(std::string_view title, std::string_view section, const Html& content) const {
  Html links;
  for (const auto& [name, url] : {std::pair("Overview", "/console"), std::pair("Search", "/console/search"),
                                  std::pair("Approvals", "/console/approvals")}) {
    links += Html(R"(<a href="{}" aria-current="{}">{}</a>)", url, name == section ? "page" : "false", name);
  }
  const Html header(
      R"(<nav aria-label="Sections">{}</nav><span class="who">{} <small>{}</small></span>{}<button class="quiet">Sign out</button></form>)",
      links, person.agent_id, name_of(*person.role), form("/console/sign-out"));
  exchange.reply(200, "text/html; charset=utf-8", page(title, header, content).text());
}

auditor::Asker Visit::asker(std::string_view reason) const {
  const Redactor& redactor = services.redactor;
  return {redactor.scrub(person.agent_id), redactor.scrub("console sign-in " + person.id), redactor.scrub(reason)};
}

void Visit::record_view(std::string_view what, const std::optional<RequestKey>& key,
                        const auditor::Filter& filter) const {
  const Json facts = {{"agent_id", key ? Json(key->agent_id) : Json()},
                      {"id", key ? Json(key->id) : Json()},
                      {"key_id", person.id},
                      {"what", what}};
  const std::string selector = filter.empty() ? "" : auditor::to_tagged_json(filter, services.keys);
  const auditor::Asker who = asker(what);
  auditor::Journal(services.database, {}).write([&](auditor::Appender& appender) {
    appender.append(auditor::draft_act(appender.transaction(), auditor::Kind::kView, facts.dump(), who,
                                       {{"selector", selector}}, &services.keys));
  });
}

RequestKey Visit::job() const {
  RequestKey key{field(fields, "agent"), field(fields, "id")};
  if (!ingest::is_id(key.agent_id) || !ingest::is_id(key.id))
    throw Refusal(404, "not_found", "There is no such execution.");
  return key;
}

Fields Visit::filter_fields() const {
  Fields filters = fields;
  for (const char* name : {"token", "before", "reason", "payloads"}) filters.erase(name);
  return filters;
}

auditor::Filter Visit::filter() const {
  auto parsed = services.filter_of(filter_fields());
  if (!parsed) throw Refusal(400, "invalid", parsed.error().message);
  return std::move(*parsed);
}

}  // namespace glovebox::gateway::console
