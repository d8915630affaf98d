#include <algorithm>

#include "cli/commands/commands.h"
#include "cli/json.h"
#include "cli/services.h"
#include "core/csv.h"
#include "core/text.h"

namespace glovebox::cli {
namespace {

enum class Format { kTable, kJson, kCsv };

using Line = std::vector<std::string>;

constexpr std::size_t kPreviewColumn = 40;
constexpr std::size_t kReasonColumn = 100;
constexpr std::int64_t kPageRows = 1000;

constexpr auto kRejectionColumns = names("seq", "recorded_at", "agent_id", "request_id", "reason", "erased_at");

std::string start_of(const Json& value, std::size_t bytes) { return std::string(utf8_head(plain(value), bytes)); }

Line rejection_line(const Json& row) {
  return {plain(row.at("seq")), plain(row.at("recorded_at")).substr(0, 19), plain(row.at("agent_id")),
          plain(row.at("request_id")), row.at("erased_at").is_null() ? plain(row.at("reason")) : "(erased)"};
}

Line execution_line(const Json& row) {
  return {plain(row.at("seq")),
          plain(row.at("recorded_at")).substr(0, 19),
          plain(row.at("agent_id")),
          plain(row.at("request_id")),
          start_of(row.at("user_id"), kPreviewColumn),
          row.at("status").is_null() ? std::string(auditor::kUnfinished) : plain(row.at("status")),
          plain(row.at("wall_ms")),
          plain(row.at("redactions")),
          plain(row.at("alerts")),
          row.at("erased_at").is_null() ? start_of(row.at("code_preview"), kPreviewColumn) : "(erased)",
          start_of(row.at("reason"), kReasonColumn)};
}

// JSON and CSV go out row by row. A table waits for the end, when the widths of its columns are known.
class Printer {
 public:
  Printer(Format format, bool rejections) : format_(format), rejections_(rejections) {
    if (rejections) {
      columns_.assign(kRejectionColumns.begin(), kRejectionColumns.end());
      table_.push_back({"SEQ", "TIME (UTC)", "AGENT", "ID", "REASON"});
    } else {
      columns_.assign(auditor::kExecutionColumns.begin(), auditor::kExecutionColumns.end());
      table_.push_back(
          {"SEQ", "TIME (UTC)", "AGENT", "ID", "USER", "STATUS", "MS", "REDACTED", "ALERTS", "CODE", "REASON"});
    }
    if (format_ == Format::kCsv) print_line(csv_line(columns_));
  }

  void add(const Json& row) {
    if (format_ == Format::kJson) {
      print_json(row);
    } else if (format_ == Format::kCsv) {
      Line cells;
      for (const std::string& name : columns_) cells.push_back(row.at(name).is_null() ? "" : plain(row.at(name)));
      print_line(csv_line(cells));
    } else {
      table_.push_back(rejections_ ? rejection_line(row) : execution_line(row));
    }
  }

  void finish() const {
    if (format_ == Format::kTable) print_table(table_);
  }

 private:
  Format format_;
  bool rejections_;
  Line columns_;
  std::vector<Line> table_;
};

}  // namespace

int audit_list(const Invocation& invocation, const ListArguments& arguments) {
  if (invocation.json && arguments.csv) throw Failure("choose between --json and --csv");
  const Format for_people = arguments.csv ? Format::kCsv : Format::kTable;
  const auditor::Filter filter = resolve_filter(arguments.filter, invocation.settings);
  const auto history = open_history(database_url(invocation.settings));
  const auto list = arguments.rejections ? auditor::list_rejections : auditor::list_executions;

  Printer printer(invocation.json ? Format::kJson : for_people, arguments.rejections);
  auditor::Page page = arguments.page;
  std::int64_t left = arguments.all ? std::numeric_limits<std::int64_t>::max() : page.limit;
  bool more = true;
  while (more && left > 0) {
    // One row past the page shows whether there is another.
    page.limit = std::min(left, kPageRows) + 1;
    std::vector<Scrubbed> rows = list(*history, filter, page);
    more = std::ssize(rows) == page.limit;
    if (more) rows.pop_back();
    for (const Scrubbed& document : rows) {
      const Json row = Json::parse(document.bytes());
      printer.add(row);
      page.before_seq = row.at("seq").get<std::int64_t>();
    }
    left -= std::ssize(rows);
  }
  printer.finish();
  if (more && page.before_seq) say(fmt::format("There are more: add --before {}, or --all", *page.before_seq));
  return kExitDone;
}

}  // namespace glovebox::cli
