#include "cli/filter_arguments.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "cli/dates.h"
#include "cli/secrets.h"
#include "cli/services.h"
#include "cli/terminal.h"
#include "cli/text_input.h"
#include "core/clock.h"
#include "core/outcome.h"
#include "core/sender.h"
#include "core/text.h"
#include "ingest/normalise.h"
#include "ingest/parse.h"
#include "scrubber/rules/operator_rules.h"

namespace glovebox::cli {
namespace {

using Strings = std::vector<std::string>;

constexpr std::size_t kMostInputBytes = 4 << 20;

void require_values(std::string_view option, const Strings& values) {
  if (std::ranges::any_of(values, [](const std::string& value) { return trim(value).empty(); })) {
    throw Failure(fmt::format("{} has an empty value", option));
  }
}

void require_digits(std::string_view option, const Strings& values, std::string_view digits) {
  require_values(option, values);
  for (const std::string& value : values) {
    if (value.find_first_not_of(digits) != std::string::npos)
      throw Failure(fmt::format("{} takes only the digits {}", option, digits));
  }
}

void require_tags(std::string_view option, const Strings& values) {
  for (const std::string& value : values) {
    if (std::ranges::count(value, ':') != 1 || value.find_first_not_of("0123456789abcdef:") != std::string::npos) {
      throw Failure(fmt::format("{} takes KEY:DIGEST in hex, as the views show it", option));
    }
  }
}

void check(const FilterArguments& given) {
  const auditor::Filter& filter = given.filter;
  require_values("--agent", filter.agents);
  require_values("--user", filter.users);
  require_values("--id", filter.ids);
  require_values("--rule", filter.rules);
  require_values("--text", filter.texts);
  require_values("--topic", filter.topics);
  require_values("--granted", filter.granted);
  require_values("--workspace", filter.workspaces);
  require_values("--backend", filter.backends);
  require_values("--host", filter.hosts);
  require_digits("--key-id", filter.key_ids, "0123456789abcdef");
  require_digits("--trace-id", filter.trace_ids, "0123456789abcdef");
  require_digits("--partition", filter.partitions, "0123456789");
  require_digits("--offset", filter.offsets, "0123456789");
  if (!std::ranges::all_of(filter.auths, [](const std::string& name) { return from_name<Auth>(name).has_value(); })) {
    throw Failure(fmt::format("--auth must be one of {}", fmt::join(kNames<Auth>, ", ")));
  }
  if (std::max({given.since.size(), given.until.size(), given.severity.size()}) > 1) {
    throw Failure("--since, --until and --severity can each be given only once");
  }
  require_tags("--fingerprint", filter.fingerprints);
  require_tags("--code-digest", filter.code_digests);
  for (const std::string& label : filter.labels) {
    if (label.starts_with('=') || label.find('=') == std::string::npos) throw Failure("--label takes NAME=VALUE");
  }
  if (std::ranges::count(given.id_files, "-") + std::ranges::count(given.code_files, "-") > (given.secret ? 0 : 1)) {
    throw Failure("only one of --secret, --ids and --same-code can read standard input");
  }
}

Strings read_statuses(const Strings& given) {
  Strings statuses;
  for (const std::string& list : given) {
    for (std::size_t start = 0, end = 0; start <= list.size(); start = end + 1) {
      end = std::min(list.find(',', start), list.size());
      std::string status = lower_ascii(trim(std::string_view(list).substr(start, end - start)));
      std::ranges::replace(status, '-', '_');
      if (!from_name<Status>(status) && status != auditor::kUnfinished) {
        throw Failure(fmt::format("--status must be {} or {}", fmt::join(kNames<Status>, ", "), auditor::kUnfinished));
      }
      statuses.push_back(std::move(status));
    }
  }
  return statuses;
}

void read_ids(const std::string& path, Strings& ids) {
  const std::size_t before = ids.size();
  TextInput input(path);
  while (const auto line = input.next_line(kMostInputBytes)) {
    const std::string_view id = trim(*line);
    if (!ingest::is_id(id)) throw Failure(fmt::format("{}:{}: not a request's id", path, input.line_number()));
    ids.emplace_back(id);
  }
  if (ids.size() == before) throw Failure(fmt::format("--ids: {} holds no id", path));
}

void read_period(const FilterArguments& given, auditor::Filter& filter) {
  const auto read = [now = now_us()](std::string_view option, const std::string& text) {
    const auto period = parse_period(text, now);
    if (!period) throw Failure(fmt::format("{} \"{}\": {}", option, text, period.error().message));
    return *period;
  };
  for (const std::string& text : given.since) filter.since_us = read("--since", text).begin_us;
  for (const std::string& text : given.until) filter.until_us = read("--until", text).end_us;
  if (!filter.since_us && !filter.until_us) return;
  const std::string period =
      fmt::format("from {} up to {}", filter.since_us ? spell_time(*filter.since_us) : "the start",
                  filter.until_us ? spell_time(*filter.until_us) : "the end");
  if (filter.since_us && filter.until_us && *filter.since_us >= *filter.until_us) {
    throw Failure(fmt::format("--since must come before --until, but they read as {}", period));
  }
  if (!given.quiet) say(fmt::format("Period: {}", period));
}

// Editors and shells add and drop a last line end, so the text is looked for either way.
std::set<std::string> with_and_without_line_end(std::string text) {
  std::set<std::string> spellings = {text};
  text.erase(text.find_last_not_of("\r\n") + 1);
  spellings.insert({text, text + "\n"});
  return spellings;
}

// The scrubber fingerprints a secret in one spelling, such as a private key's body alone, so it is asked for that.
std::set<std::string> read_secret(const Settings& settings) {
  if (::isatty(STDIN_FILENO) != 0) say("Type the secret, and then Ctrl-D on a line of its own.");
  const std::string text = TextInput("-").rest(kMostInputBytes);
  if (trim(text).empty()) throw Failure("--secret reads the value from standard input, which was empty");
  std::set<std::string> spellings = with_and_without_line_end(text);
  spellings.emplace(trim(text));
  const scrubber::Scrubber scrubber({.fingerprint = [](std::string_view secret) { return std::string(secret); },
                                     .rules = or_throw(scrubber::OperatorRules::load({.config = settings.config}))});
  for (const Secret& found : scrubber.clean(text).secrets) {
    if (!found.fingerprint.empty()) spellings.insert(found.fingerprint);
  }
  return spellings;
}

// Under retired keys too, since records keep the tags that they were written with.
void add_tags(const FilterArguments& given, const Settings& settings, auditor::Filter& filter) {
  const KeyRing keys = load_key_ring(settings);
  for (const std::string& secret : given.secret ? read_secret(settings) : std::set<std::string>()) {
    std::ranges::move(keys.tags(Purpose::kFingerprint, secret), std::back_inserter(filter.fingerprints));
  }
  for (const std::string& path : given.code_files) {
    const std::string text = ingest::normalise_code(TextInput(path).rest(kMostInputBytes)).text;
    if (trim(text).empty()) throw Failure(fmt::format("--same-code: {} holds no code", path));
    for (const std::string& code : with_and_without_line_end(text)) {
      std::ranges::move(keys.tags(Purpose::kDigest, "code\n" + code), std::back_inserter(filter.code_digests));
    }
  }
}

}  // namespace

void add_filter_options(const Command& command, FilterArguments& given) {
  auditor::Filter& filter = given.filter;
  command.option("--agent", filter.agents, "Only this agent's; this and most filters may be repeated");
  command.option("--user", filter.users, "Only this user's");
  command.option("--id", filter.ids, "Only with this request id");
  command.option("--ids", given.id_files, "The same, from a file with one a line, or - for standard input");
  command.option("--since", given.since, "From the start of 2026-12-01, yesterday, last week, 7d...; UTC by default");
  command.option("--until", given.until, "To the end of this, in the same forms");
  command.option("--status", filter.statuses, "Only with this status, or unfinished");
  command.option("--rule", filter.rules, "Only with an alert or a redaction of this rule");
  command.option("--severity", given.severity, "Only with an alert of this severity or above");
  command.option("--label", filter.labels, "Only with this NAME=VALUE");
  command.option("--text", filter.texts, "Only with this in its code, input, output or details");
  command.flag("--secret", given.secret, "Only with the secret that is on standard input");
  command.option("--fingerprint", filter.fingerprints, "Only with the secret that has this fingerprint");
  command.option("--same-code", given.code_files, "Only with the code in this file, or - for standard input");
  command.option("--code-digest", filter.code_digests, "Only with the code that has this digest");
  command.option("--auth", filter.auths, "Only if its agent was proved this way: none, ed25519 or delegate");
  command.option("--key-id", filter.key_ids, "Only if signed with this key");
  command.option("--topic", filter.topics, "Only if it came on this topic");
  command.option("--partition", filter.partitions, "Only if it came in this partition");
  command.option("--offset", filter.offsets, "Only if it came at this offset");
  command.option("--granted", filter.granted, "Only if it was given the secret of this name");
  command.option("--trace-id", filter.trace_ids, "Only if part of this W3C trace");
  command.option("--workspace", filter.workspaces, "Only in a workspace of this name");
  command.option("--backend", filter.backends, "Only if it ran on this backend");
  command.option("--host", filter.hosts, "Only if the proxy admitted a connection to this host");
}

auditor::Filter resolve_filter(const FilterArguments& arguments, const Settings& settings) {
  check(arguments);
  auditor::Filter filter = arguments.filter;
  filter.statuses = read_statuses(filter.statuses);
  for (std::string& host : filter.hosts) host = lower_ascii(host);
  for (const std::string& name : arguments.severity) {
    filter.severity = from_name<Severity>(lower_ascii(trim(name)));
    if (!filter.severity) throw Failure(fmt::format("--severity must be one of {}", fmt::join(kNames<Severity>, ", ")));
  }
  read_period(arguments, filter);
  for (const std::string& path : arguments.id_files) read_ids(path, filter.ids);
  if (arguments.secret || !arguments.code_files.empty()) add_tags(arguments, settings, filter);
  return filter;
}

auditor::Filter resolve_recorded_filter(const FilterArguments& arguments, const Settings& settings) {
  auditor::Filter filter = resolve_filter(arguments, settings);
  scrubber::Options options = readable_secrets(settings);
  options.rules = or_throw(scrubber::OperatorRules::load({.config = settings.config}));
  const scrubber::Scrubber scrubber(std::move(options));
  const auto any = [](const auto& holds_secret, const auto&... lists) {
    return (std::ranges::any_of(lists, holds_secret) || ...);
  };
  const auto in_id = [&](const std::string& id) { return scrubber.holds_provider_secret(id); };
  const auto in_text = [&](const std::string& text) { return !scrubber.clean(text).secrets.empty(); };
  if (any(in_id, filter.agents, filter.ids, filter.rules, filter.topics, filter.granted, filter.workspaces,
          filter.backends, filter.hosts) ||
      any(in_text, filter.users, filter.labels, filter.texts)) {
    throw Failure("a filter has a value that is redacted from the record; give it on standard input, with --secret");
  }
  return filter;
}

}  // namespace glovebox::cli
