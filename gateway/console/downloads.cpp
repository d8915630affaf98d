// Files, spreadsheets, proofs and evidence.
#include <cctype>

#include "auditor/proof/bundle.h"
#include "auditor/queries.h"
#include "core/csv.h"
#include "gateway/console/parts.h"
#include "gateway/console/visit.h"

namespace glovebox::gateway::console {
namespace {

constexpr std::int64_t kCsvPageRows = 1000;

void offer_as(Exchange& exchange, std::string name) {
  name = name.substr(name.rfind('/') + 1, 100);
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '.' && c != '-'; }, '_');
  exchange.set_header("Content-Disposition", fmt::format("attachment; filename=\"{}\"", name));
}

// By content, and only formats that cannot hold a script. SVG can.
const char* image_type(std::string_view content) {
  if (content.starts_with("\x89PNG\r\n\x1a\n")) return "image/png";
  if (content.starts_with("\xff\xd8\xff")) return "image/jpeg";
  if (content.starts_with("GIF8")) return "image/gif";
  return content.starts_with("RIFF") && content.size() > 12 && content.substr(8, 4) == "WEBP" ? "image/webp" : nullptr;
}

std::string payload_of(store::Database& database, std::int64_t seq, const std::string& name) {
  const store::Rows rows = database.query(
      store::Mode::kSnapshot, "SELECT content FROM audit.payloads WHERE seq = $1 AND name = $2", {seq, name});
  return rows.empty() ? "" : rows[0].bytes(0);
}

auditor::BundleTarget target_for(const Services& services, Exchange::Write write) {
  return {services.keys.public_keys(), services.checkpoint_covering, std::move(write)};
}

}  // namespace

void download_file(const Visit& visit) {
  const RequestKey key = visit.job();
  const bool is_input = visit.fields.contains("input");
  const char* const side = is_input ? "input" : "output";
  const auto index = static_cast<std::size_t>(number_field(visit.fields, side, 100'000).value_or(0));
  const auto document = auditor::show_execution(visit.services.database, key.agent_id, key.id);
  const Json shown = document ? Json::parse(document->bytes()) : Json();
  const Json& files = member(member(shown, is_input ? "request" : "result"), "files");
  if (index >= files.size() || files[index].contains("withheld") || (is_input && files[index].contains("ref"))) {
    throw Refusal(404, "not_found", "The record has no such file.");
  }
  const Json& file = files[index];
  Expected<std::string> content =
      file.contains("ref")
          ? visit.services.files.get(key.agent_id, file.at("ref"))
          : payload_of(visit.services.database, shown.at("execution").at(is_input ? "seq" : "finished_seq"),
                       fmt::format("{}/{}", side, index));
  if (!content) throw Refusal(404, "not_found", content.error().message);
  visit.record_view("file", key);
  const char* const type = image_type(*content);
  if (type == nullptr) offer_as(visit.exchange, file.at("path"));
  visit.exchange.reply(200, type == nullptr ? "application/octet-stream" : type, std::move(*content));
}

void download_csv(const Visit& visit) {
  const auditor::Filter filter = visit.filter();
  visit.record_view("csv", std::nullopt, filter);
  offer_as(visit.exchange, "executions.csv");
  const auto produce = [filter, &database = visit.services.database](const Exchange::Write& write) {
    const std::vector<std::string> columns(auditor::kExecutionColumns.begin(), auditor::kExecutionColumns.end());
    write("\xEF\xBB\xBF" + csv_line(columns) + "\r\n");  // by its BOM, a spreadsheet knows UTF-8
    for (auditor::Page page{.limit = kCsvPageRows};;) {
      const std::vector<Scrubbed> rows = auditor::list_executions(database, filter, page);
      std::string lines;
      for (const Scrubbed& document : rows) {
        const Json row = Json::parse(document.bytes());
        std::vector<std::string> cells;
        for (const std::string& name : columns) {
          const Json& value = row.at(name);
          cells.push_back(value.is_string() ? value.get<std::string>() : (value.is_null() ? "" : value.dump()));
        }
        lines += csv_line(cells) + "\r\n";
        page.before_seq = row.at("seq").get<std::int64_t>();
      }
      write(lines);
      if (std::ssize(rows) < page.limit) return;
    }
  };
  visit.exchange.stream("text/csv; charset=utf-8", produce, visit.services.log);
}

void download_proof(const Visit& visit) {
  const RequestKey key = visit.job();
  std::string bundle;
  const auto written = auditor::write_proof(visit.services.database, key.agent_id, key.id,
                                            target_for(visit.services, [&](std::string_view line) { bundle += line; }));
  if (!written) throw Refusal(409, "conflict", written.error().message);
  offer_as(visit.exchange, key.id + ".proof");
  visit.exchange.reply(200, "application/jsonl", std::move(bundle));
}

// An export makes a record of its own.
void download_evidence(const Visit& visit) {
  const std::string reason = field(visit.fields, "reason");
  if (reason.empty()) throw Refusal(400, "invalid", "An export needs a reason, which is recorded.");
  const auditor::ExportOrder order{visit.filter(), visit.fields.contains("payloads"), visit.asker(reason),
                                   &visit.services.keys};
  offer_as(visit.exchange, "evidence.jsonl");
  const auto produce = [order, &services = visit.services](const Exchange::Write& write) {
    or_throw(auditor::write_export(services.database, order, target_for(services, write)));
  };
  visit.exchange.stream("application/jsonl", produce, visit.services.log);
}

}  // namespace glovebox::gateway::console
