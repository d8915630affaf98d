// `audit erase` and `audit hold`.
#include <fmt/format.h>

#include "auditor/erasure.h"
#include "auditor/holds.h"
#include "cli/asker.h"
#include "cli/commands/commands.h"
#include "cli/dates.h"
#include "cli/json.h"
#include "cli/secrets.h"
#include "cli/services.h"
#include "cli/signing.h"
#include "core/clock.h"

namespace glovebox::cli {
namespace {

constexpr std::string_view kCopiesNotice =
    "Kafka's topics, database backups and earlier exports may still hold copies. Ids, times and outcomes stay in the "
    "chain for ever.";

struct Arguments {
  FilterArguments filter;
  AskerArguments asker;
  std::optional<std::int64_t> seq;
  std::vector<std::string> older_than;  // a list, so that an empty value can be told from none
  bool dry_run = false;
  bool all = false;
};

auditor::Selector read_selector(const Arguments& given, const Settings& settings) {
  auditor::Filter filter = resolve_recorded_filter(given.filter, settings);
  if (given.seq) {
    if (!filter.empty() || !given.older_than.empty()) throw Failure("--seq takes no other filter");
    return auditor::OneRecord{*given.seq};
  }
  if (given.older_than.empty()) {
    if (filter.empty()) throw Failure("say what to erase, with a filter, --seq or --older-than; see --help");
    return filter;
  }
  if (given.older_than.size() > 1 || filter.until_us) throw Failure("give --older-than once, and without --until");
  const auto before = parse_age(given.older_than.front(), now_us());
  if (!before) throw Failure("--older-than: " + before.error().message);
  say(fmt::format("Period: up to {}", spell_time(*before)));
  if (filter.empty()) return auditor::OlderThan{*before, std::chrono::seconds(settings.file_lifetime_s)};
  filter.until_us = *before;
  return filter;
}

Json describe(const auditor::ErasureTally& tally) {
  return {{"executions", tally.executions},
          {"rejections", tally.rejections},
          {"others", tally.others},
          {"records", tally.records}};
}

std::string spell(const auditor::ErasureTally& tally) {
  return fmt::format("{} records (executions: {}, rejected messages: {}, others: {})", tally.records, tally.executions,
                     tally.rejections, tally.others);
}

void print_receipt(const auditor::ErasureReceipt& receipt, bool dry_run, bool json) {
  if (json) {
    print_json({{"dry_run", dry_run},
                {"erased", describe(receipt.erased)},
                {"files", receipt.files.size()},
                {"workspaces", receipt.workspaces.size()},
                {"held", describe(receipt.held)},
                {"holds", receipt.holds},
                {"in_progress", receipt.in_progress},
                {"erasure_seqs", receipt.erasure_seqs},
                {"notice", kCopiesNotice}});
    return;
  }
  const std::string holds = receipt.holds.empty() ? "" : fmt::format(", under hold {}", fmt::join(receipt.holds, ", "));
  print_table(
      {{dry_run ? "Would erase" : "Erased", spell(receipt.erased)},
       {"Stored files", std::to_string(receipt.files.size())},
       {"Workspaces", std::to_string(receipt.workspaces.size())},
       {"On hold", spell(receipt.held) + holds},
       {"In progress", fmt::format("{}{}", receipt.in_progress,
                                   receipt.in_progress > 0 ? "; erase again once they have finished" : "")},
       {"Recorded as", receipt.erasure_seqs.empty() ? "-" : fmt::format("{}", fmt::join(receipt.erasure_seqs, ", "))}});
  print_line(kCopiesNotice);
}

int erase(const Invocation& invocation, const Arguments& given) {
  const Settings& settings = invocation.settings;
  const auditor::Selector selector = read_selector(given, settings);
  if (given.seq && !auditor::show_record(*open_history(compliance_url(settings)), *given.seq)) {
    say("glovebox: there is no such record");
    return kExitFailed;
  }
  if (given.dry_run) {
    print_receipt(auditor::preview_erasure(*open_history(compliance_url(settings)), load_key_ring(settings), selector),
                  true, invocation.json);
  } else {
    const auditor::Asker asker = given.asker.asker(settings);
    const Signing signing(settings);
    print_receipt(auditor::erase(*signing.database, signing.keys, selector, asker), false, invocation.json);
  }
  return kExitDone;
}

int add_hold(const Invocation& invocation, const Arguments& given) {
  const auditor::Filter filter = resolve_recorded_filter(given.filter, invocation.settings);
  if (filter.empty() == !given.all) throw Failure("say what to hold, with either a filter or --all; see --help");
  const auditor::Asker asker = given.asker.asker(invocation.settings);
  Signing signing(invocation.settings);
  const std::int64_t hold = auditor::add_hold(signing.journal, signing.keys, asker, filter);
  print_line(invocation.json ? Json{{"hold", hold}}.dump() : fmt::format("Hold {} stands until it is released.", hold));
  return kExitDone;
}

int release_hold(const Invocation& invocation, const Arguments& given) {
  const auditor::Asker asker = given.asker.asker(invocation.settings);
  Signing signing(invocation.settings);
  const std::int64_t hold = given.seq.value_or(-1);
  const auto seq = auditor::release_hold(signing.journal, signing.keys, asker, hold);
  if (!seq) {
    say("glovebox: " + seq.error().message);
    return kExitFailed;
  }
  print_line(invocation.json ? Json{{"hold", hold}, {"release_seq", *seq}}.dump()
                             : fmt::format("Hold {} is released.", hold));
  return kExitDone;
}

std::string spell_filter(const Json& filter) {
  std::vector<std::string> parts;
  for (const auto& [name, value] : filter.items()) {
    parts.push_back(value.is_number()
                        ? fmt::format("{} {}", name.substr(0, name.find('_')), spell_time(value.get<std::int64_t>()))
                        : fmt::format("{} {}", name, plain(value)));
  }
  return parts.empty() ? "all" : fmt::format("{}", fmt::join(parts, ", "));
}

int list_holds(const Invocation& invocation, const Arguments& given) {
  const auto keys = public_keys(invocation.settings);
  if (!keys) throw Failure("holds are signed, so listing them needs the key ring or the setting public_keys");
  std::vector<auditor::Hold> holds;
  open_history(compliance_url(invocation.settings))
      ->transact(store::Mode::kSnapshot,
                 [&](store::Transaction& transaction) { holds = auditor::read_holds(transaction, *keys); });
  std::vector<std::vector<std::string>> table = {{"HOLD", "ADDED (UTC)", "RELEASED", "BY", "REASON", "FILTER"}};
  for (const auditor::Hold& hold : holds) {
    if (hold.released && !given.all) continue;
    if (invocation.json) print_line(hold.description.bytes());
    const Json row = Json::parse(hold.description.bytes());
    table.push_back({std::to_string(hold.seq), plain(row.at("recorded_at")).substr(0, 19),
                     hold.released ? plain(row.at("release").at("recorded_at")).substr(0, 19) : "-",
                     plain(row.at("by")), plain(row.at("reason")), spell_filter(row.at("filter"))});
  }
  if (!invocation.json) print_table(table);
  return kExitDone;
}

}  // namespace

void add_lifecycle_commands(Command audit) {
  const auto given = std::make_shared<Arguments>();
  const auto action = [given](auto command) -> Action {
    return [given, command](const Invocation& call) { return command(call, *given); };
  };

  const Command erasing = audit.add("erase", "Remove the text of matching records for good",
                                    "audit erase --user u-42 --reason 'request 114'", action(erase));
  add_filter_options(erasing, given->filter);
  erasing.option("--seq", given->seq, "One record, with the rest of its execution");
  erasing.option("--older-than", given->older_than, "An age, such as 400d; alone, it does what retention does");
  erasing.flag("--dry-run", given->dry_run, "Print the receipt, and erase nothing");

  const Command hold = audit.group("hold", "Exempt records from erasure and retention");
  const Command adding = hold.add("add", "Hold whatever a filter matches, now or later",
                                  "audit hold add --agent analyst-7 --reason 'case 88'", action(add_hold));
  add_filter_options(adding, given->filter);
  adding.flag("--all", given->all, "Every execution and rejected message");
  hold.add("list", "List the holds that stand", "audit hold list", action(list_holds))
      .flag("--all", given->all, "Those that were released too");
  const Command releasing =
      hold.add("release", "End a hold", "audit hold release 5120 --reason 'case 88 is closed'", action(release_hold));
  releasing.option("HOLD", given->seq, "Its number, from `hold list`").required();

  for (const Command& act : {erasing, adding, releasing}) given->asker.add_to(act);
}

}  // namespace glovebox::cli
