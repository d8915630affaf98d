// `audit prove`, `audit export`, and the check of what they write.
#include <fcntl.h>
#include <unistd.h>

#include <chrono>
#include <memory>
#include <thread>

#include "auditor/proof/bundle.h"
#include "auditor/proof/signer.h"
#include "auditor/ring.h"
#include "cli/asker.h"
#include "cli/commands/commands.h"
#include "cli/dates.h"
#include "cli/filter_arguments.h"
#include "cli/json.h"
#include "cli/options.h"
#include "cli/services.h"
#include "cli/text_input.h"
#include "core/crypto.h"
#include "core/encoding.h"

namespace glovebox::cli {
namespace {

namespace fs = std::filesystem;
using auditor::BundleSummary;
using auditor::BundleType;
using auditor::Checkpoint;

constexpr std::size_t kBufferBytes = 256 << 10;
constexpr std::chrono::milliseconds kPollInterval(200);

struct Arguments {
  std::string out = "-";
  std::optional<std::int64_t> timeout_s;
  std::string id;
  std::string agent_id;
  FilterArguments filter;
  AskerArguments asker;
  bool payloads = false;
};

// A file gets its name only once it is whole. A pipe or a device is written as it stands.
class Output {
 public:
  explicit Output(const std::string& path) : path_(path) {
    if (path.empty()) throw Failure("--out has an empty value");
    if (is_stdout()) return;
    std::error_code ignored;
    if (fs::is_regular_file(path, ignored)) {
      throw Failure(fmt::format("{} exists, and evidence is never written over; choose another --out", path));
    }
    if (fs::exists(path, ignored)) {
      file_.reset(::open(path.c_str(), O_WRONLY | O_CLOEXEC));
    } else {
      partial_ = fmt::format("{}.{}.partial", path, to_hex(random_bytes(4)));
      file_.reset(::open(partial_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    }
    if (!file_) throw_errno(fmt::format("cannot write {}", path));
  }
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  ~Output() {
    if (!partial_.empty()) ::unlink(partial_.c_str());
  }

  [[nodiscard]] bool is_stdout() const { return path_ == "-"; }

  void write(std::string_view bytes) {
    if (buffer_.append(bytes).size() >= kBufferBytes) flush();
  }

  void finish() {
    flush();
    if (!partial_.empty() && (::fsync(file_.get()) != 0 || ::rename(partial_.c_str(), path_.c_str()) != 0)) {
      throw_errno(fmt::format("cannot write {}", path_));
    }
  }

 private:
  void flush() {
    write_all(file_ ? file_.get() : STDOUT_FILENO, buffer_);
    buffer_.clear();
  }

  std::string path_;
  std::string partial_;
  Fd file_;
  std::string buffer_;
};

PublicKeys required_keys(const Settings& settings) {
  auto keys = public_keys(settings);
  if (!keys) throw Failure("give --public-keys FILE, which holds the output of `glovebox keys public`");
  return std::move(*keys);
}

// Signs a checkpoint if it has the key ring and may store one, and otherwise waits for a worker's.
class Notary {
 public:
  Notary(store::Database& database, const Settings& settings, std::optional<std::int64_t> timeout_s)
      : database_(database),
        settings_(settings),
        timeout_(timeout_s.value_or(2 * settings.checkpoint_interval_s + 10)) {
    if (std::error_code ignored; fs::exists(settings.keyring, ignored)) ring = load_key_ring(settings);
    keys = ring ? ring->public_keys() : required_keys(settings);
    database.transact(store::Mode::kSnapshot, [&](store::Transaction& transaction) {
      if (ring && auditor::compare_ring(transaction, *ring) == auditor::RingState::kDifferent) {
        throw Failure("this key ring differs from the one that the database recorded; use the ring of the workers");
      }
      const bool may_store =
          !transaction.query("SELECT WHERE has_table_privilege('audit.checkpoints', 'INSERT')").empty();
      signs_ = ring && may_store;
    });
  }

  Checkpoint covering(std::int64_t size) {
    if (auto found = stored(size)) return std::move(*found);
    if (ring && signs_) {
      return auditor::make_checkpoint(database_, *ring, settings_.checkpoint_file, kept_checkpoints(settings_, keys));
    }
    say(fmt::format("Waiting up to {} s for a worker to sign a checkpoint", timeout_.count()));
    for (const auto end = std::chrono::steady_clock::now() + timeout_; std::chrono::steady_clock::now() < end;) {
      std::this_thread::sleep_for(kPollInterval);
      if (auto found = stored(size)) return std::move(*found);
    }
    throw Failure(
        fmt::format("no checkpoint that the public keys signed covers record {} yet; start a worker, raise --timeout, "
                    "or run this where the key ring is. After a rotation, get the new public keys",
                    size - 1));
  }

  std::optional<KeyRing> ring;
  PublicKeys keys;

 private:
  std::optional<Checkpoint> stored(std::int64_t size) {
    std::optional<Checkpoint> latest;
    database_.transact(store::Mode::kSnapshot, [&](store::Transaction& transaction) {
      latest = auditor::latest_stored_checkpoint(transaction, keys);
    });
    return latest && latest->size >= size ? latest : std::nullopt;
  }

  store::Database& database_;
  const Settings& settings_;
  std::chrono::seconds timeout_;
  bool signs_ = false;
};

Json parse_or_null(const std::string& text) { return Json::accept(text) ? Json::parse(text) : Json(); }

Json describe(const BundleSummary& bundle) {
  const Checkpoint& checkpoint = bundle.checkpoint;
  Json described = {
      {"ok", true},
      {"type", name_of(bundle.type)},
      {"records", bundle.records},
      {"checkpoint", {{"origin", checkpoint.origin}, {"size", checkpoint.size}, {"root", to_hex(checkpoint.root)}}}};
  if (bundle.type == BundleType::kProof) {
    described.update({{"agent_id", bundle.agent_id}, {"id", bundle.id}});
  } else {
    described.update({{"matched", bundle.matched},
                      {"payloads", bundle.payloads},
                      {"erased", bundle.erased},
                      {"seq", bundle.seq},
                      {"time_us", bundle.time_us},
                      {"act", parse_or_null(bundle.act)},
                      {"selector", parse_or_null(bundle.selector)}});
  }
  return described;
}

std::string sentence(const BundleSummary& bundle) {
  const std::string log = fmt::format("the first {} records of {}", bundle.checkpoint.size, bundle.checkpoint.origin);
  if (bundle.type == BundleType::kProof) {
    return fmt::format("a proof that {} records of request {} of agent {} are among {}", bundle.records, bundle.id,
                       bundle.agent_id, log);
  }
  return fmt::format("an export of {} executions and rejections, in {} records {} payloads{}, all among {}",
                     bundle.matched, bundle.records, bundle.payloads ? "with" : "without",
                     bundle.erased > 0 ? fmt::format(" ({} erased)", bundle.erased) : "", log);
}

int deliver(const Invocation& invocation, Notary& notary, Output& output,
            const std::function<Expected<BundleSummary>(const auditor::BundleTarget&)>& write) {
  Expected<BundleSummary> bundle;
  try {
    bundle = write({.keys = notary.keys,
                    .checkpoint = [&](std::int64_t size) { return notary.covering(size); },
                    .write = [&](std::string_view line) { output.write(line); }});
  } catch (const auditor::Inconsistent& error) {
    bundle = fail("{}", error.what());
  }
  if (!bundle) {
    say("glovebox: " + bundle.error().message);
    return kExitFailed;
  }
  output.finish();
  if (invocation.json && !output.is_stdout()) {
    print_json(describe(*bundle));
  } else {
    say(fmt::format("Wrote {}.", sentence(*bundle)));
  }
  return kExitDone;
}

int audit_prove(const Invocation& invocation, const Arguments& given) {
  Output output(given.out);
  const Settings& settings = invocation.settings;
  const auto database = open_history(settings.database_url.empty() ? compliance_url(settings) : settings.database_url);
  Notary notary(*database, settings, given.timeout_s);
  return deliver(invocation, notary, output,
                 [&](auto& target) { return auditor::write_proof(*database, given.agent_id, given.id, target); });
}

int audit_export(const Invocation& invocation, const Arguments& given) {
  const Settings& settings = invocation.settings;
  auditor::ExportOrder order = {.filter = resolve_filter(given.filter, settings),
                                .payloads = given.payloads,
                                .asker = given.asker.asker(settings)};
  Output output(given.out);
  const auto database = open_history(compliance_url(settings));
  Notary notary(*database, settings, given.timeout_s);
  if (notary.ring) order.tagger = &*notary.ring;
  return deliver(invocation, notary, output,
                 [&](auto& target) { return auditor::write_export(*database, order, target); });
}

Expected<BundleSummary> check_lines(TextInput& input, PublicKeys keys) {
  auditor::BundleCheck check(std::move(keys));
  while (const auto line = input.next_line(auditor::kLongestBundleLine)) {
    if (const auto taken = check.take(*line); !taken) return pass_on(taken);
  }
  return check.finish();
}

}  // namespace

int verify_bundle(const Invocation& invocation, const std::string& path) {
  TextInput input(path);
  const auto bundle = check_lines(input, required_keys(invocation.settings));
  if (!bundle) {
    const std::string& detail = bundle.error().message;
    invocation.json ? print_json({{"ok", false}, {"damage", {{"line", input.line_number()}, {"detail", detail}}}})
                    : print_line(fmt::format("FAILED at line {}: {}", input.line_number(), detail));
    return kExitFailed;
  }
  if (invocation.json) {
    print_json(describe(*bundle));
    return kExitDone;
  }
  print_line("OK: " + sentence(*bundle));
  if (bundle->type == BundleType::kExport) {
    print_line(fmt::format("Exported at {}, as record {}", spell_time(bundle->time_us), bundle->seq));
    print_line("Asked for: " + bundle->act);
    print_line("Selector: " + bundle->selector);
  }
  print_line("This does not show that the log holds no other record that matches.");
  return kExitDone;
}

void add_export_commands(Command audit) {
  const auto given = std::make_shared<Arguments>();
  const Command prove = audit.add("prove", "Write the proof that an execution is in the signed log",
                                  "audit prove job-1 --agent analyst-7 --out job-1.proof",
                                  [given](auto& call) { return audit_prove(call, *given); });
  prove.option("ID", given->id, "The request's id").required();
  prove.option("--agent", given->agent_id, "Its agent, if several have used the id");

  const Command bundle = audit.add("export", "Write evidence that can be verified without the database",
                                   "audit export --agent analyst-7 --payloads --reason 'case 42' --out case-42.jsonl",
                                   [given](auto& call) { return audit_export(call, *given); });
  add_filter_options(bundle, given->filter);
  bundle.flag("--payloads", given->payloads, "Include code, output and all other text");
  given->asker.add_to(bundle);

  for (const Command& command : {prove, bundle}) {
    command.option("-o,--out", given->out, "A new file to write (default: standard output)");
    command.option("--timeout", given->timeout_s, "Without the key ring, the seconds to wait for a worker's checkpoint")
        .within(0, 31'536'000);
  }
}

}  // namespace glovebox::cli
