// One execution in full.
#include "auditor/queries.h"
#include "gateway/console/parts.h"
#include "gateway/console/visit.h"

namespace glovebox::gateway::console {
namespace {

constexpr auto kImageTypes = names("image/png", "image/jpeg", "image/gif", "image/webp");
constexpr int kMostImages = 12;

Html files(const RequestKey& key, const char* side, const Json& list) {
  Html rows;
  Html images;
  int index = 0;
  int shown = 0;
  for (const Json& file : list) {
    const std::string url =
        link("/console/file", {{"agent", key.agent_id}, {"id", key.id}, {side, std::to_string(index++)}});
    // An upload is raw, and is not part of the record.
    const bool offered = !file.contains("withheld") && !(file.contains("ref") && std::string_view(side) == "input");
    rows += Html("<tr><td>{}</td><td>{}</td><td>{}</td><td>{}</td></tr>",
                 offered ? Html(R"(<a href="{}">{}</a>)", url, file.at("path")) : Html("{}", file.at("path")),
                 file.at("media_type"), file.at("size"), member(file, "withheld"));
    if (offered && std::ranges::count(kImageTypes, file.value("media_type", "")) > 0 && ++shown <= kMostImages) {
      images += Html(R"(<img src="{}" alt="The file {}">)", url, file.at("path"));
    }
  }
  return images += table({"Name", "Type", "Bytes", "Note"}, rows);
}

Html behaviour(const Json& observed) {
  Html rows;
  for (const Json& event : member(observed, "events")) {
    rows += Html("<tr><td>{}</td><td>{}</td><td><code>{}</code></td><td>{}</td></tr>", event.at("kind"),
                 event.at("call"), event.at("target"), event.at("count"));
  }
  return table({"Kind", "Call", "Target", "Times"}, rows);
}

Html connections(const Json& list) {
  Html rows;
  for (const Json& each : list) {
    rows += Html("<tr><td><code>{}:{}</code></td><td>{}</td><td>{}</td><td>{}</td><td>{}</td><td>{}</td></tr>",
                 each.at("host"), each.at("port"), each.at("address"), each.at("bytes_sent"), each.at("bytes_received"),
                 each.at("credential") == true ? "added" : "", each.at("ending"));
  }
  return table({"Host", "Address", "Bytes sent", "Received", "Credential", "Ending"}, rows);
}

Html redactions(const Json& result) {
  Html rows;
  for (const Json& each : member(result, "redactions")) {
    rows += Html("<tr><td>{} {}</td><td>{}</td><td>{}</td></tr>", each.at("rule"), member(each, "name"),
                 each.at("where"), each.at("count"));
  }
  return table({"Kind", "Where", "Times"}, rows);
}

Html proof(const RequestKey& key, const Json& records) {
  Html rows;
  int views = 0;
  for (const Json& record : records) {
    const Json& body = record.at("body");
    if (body.at("kind") == "view") {
      ++views;
      continue;
    }
    rows += Html(R"(<tr><td>{}</td><td>{}</td><td><code title="{}">{}</code></td></tr>)", record.at("seq"),
                 body.at("kind"), record.at("hash"), record.value("hash", "").substr(0, 12));
  }
  return Html(
      R"({}<p class="note">Earlier looks at it on record: {}</p><p><a class="button" href="{}">Download the proof</a></p>)",
      table({"Record", "Kind", "Hash"}, rows), views,
      link("/console/proof", {{"agent", key.agent_id}, {"id", key.id}}));
}

}  // namespace

void execution(const Visit& visit) {
  const RequestKey key = visit.job();
  const auto document = auditor::show_execution(visit.services.database, key.agent_id, key.id);
  if (!document) throw Refusal(404, "not_found", "There is no such execution.");
  visit.record_view("execution", key);
  const Json shown = Json::parse(document->bytes());
  const Json& row = shown.at("execution");
  const Json& request = shown.at("request");
  const Json& result = shown.at("result");

  Html story;
  if (!row.at("erased_at").is_null())
    story += Html(R"(<p class="warning">Its text was erased at {}.</p>)", moment(row.at("erased_at")));
  if (!row.at("reason").is_null()) story += Html(R"(<p class="warning">{}</p>)", row.at("reason"));
  if (row.at("status") == "held")
    story += Html("<p>Review it: {}</p>", job_link("/console/held", key.agent_id, key.id));
  story += card("Findings", other_findings(shown.at("findings")));
  story += card("Code", listing(member(request, "code"), shown.at("findings")));
  story += card("Output", output(member(result, "stdout")));
  story += card("Errors", output(member(result, "stderr")));
  story += card("Files that came back", files(key, "output", member(result, "files")));
  story += card("What it did", behaviour(shown.at("behaviour")));
  story += card("Connections", connections(shown.at("connections")));
  story += card("Standard input", output(member(request, "stdin")));
  story += card("Files that went in", files(key, "input", member(request, "files")));

  Html side = card("Details", facts(row, {{"agent_id", "Agent"},
                                          {"user_id", "User"},
                                          {"task", "Task"},
                                          {"labels", "Labels"},
                                          {"recorded_at", "Time (UTC)"},
                                          {"language", "Language"},
                                          {"profile", "Profile"},
                                          {"workspace", "Workspace"},
                                          {"secrets", "Secrets"},
                                          {"auth", "Signed"},
                                          {"key_id", "Key"},
                                          {"exit_code", "Exit code"},
                                          {"wall_ms", "Wall ms"},
                                          {"cpu_ms", "CPU ms"},
                                          {"memory_kb", "Memory KB"},
                                          {"attempt", "Attempt"},
                                          {"backend", "Sandbox"},
                                          {"image", "Image"},
                                          {"controls", "Controls"},
                                          {"trace_id", "Trace"}}));
  side += card("Redactions", redactions(result));
  side += card("Proof", proof(key, shown.at("records")));
  visit.show(key.id, "Search",
             Html(R"(<h1>{} {}</h1><div class="columns"><div>{}</div><aside>{}</aside></div>)", key.id,
                  badge(row.at("status")), story, side));
}

}  // namespace glovebox::gateway::console
