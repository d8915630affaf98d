// Checking the log, and signing it.
#include "auditor/proof/restores.h"
#include "auditor/proof/signer.h"
#include "auditor/ring.h"
#include "auditor/verify.h"
#include "cli/asker.h"
#include "cli/commands/commands.h"
#include "cli/json.h"
#include "cli/services.h"
#include "core/encoding.h"
#include "pipeline/custodian.h"

namespace glovebox::cli {
namespace {

using auditor::Checkpoint;

constexpr std::size_t kLargestNoteFile = 1 << 20;

struct VerifyArguments {
  std::vector<std::string> checkpoints;
  std::string resume_from;
  std::vector<std::string> bundles;  // a list, so that an empty value can be told from none
};

Expected<auditor::VerifyOptions> verify_options(const Settings& settings, const VerifyArguments& arguments) {
  auditor::VerifyOptions options{.keys = public_keys(settings)};
  std::vector<std::string> paths = arguments.checkpoints;
  if (!arguments.resume_from.empty()) paths.push_back(arguments.resume_from);
  if (!options.keys) {
    if (!paths.empty()) throw Failure("a checkpoint is checked with public keys; give them with --public-keys");
    return options;
  }
  if (arguments.checkpoints.empty()) options.checkpoints = kept_checkpoints(settings, *options.keys);
  for (const std::string& path : paths) {
    auto opened = auditor::open_checkpoint(TextInput(path).rest(kLargestNoteFile), *options.keys);
    if (!opened) return fail("the checkpoint in {} cannot be trusted: {}", path, opened.error().message);
    options.checkpoints.push_back(std::move(*opened));
  }
  if (!arguments.resume_from.empty()) options.resume_from = options.checkpoints.back();
  return options;
}

std::vector<std::string> remarks_on(const auditor::VerifyOptions& options, const auditor::Verification& found) {
  std::vector<std::string> remarks;
  if (!options.keys)
    remarks.emplace_back("There are no public keys, so no signature was checked. Give them with --public-keys.");
  if (found.anchored == 0 && !found.damage) {
    remarks.emplace_back(
        "There is no checkpoint from outside the database, so a log that was cut short or rewritten "
        "whole would pass. Give one with --checkpoint.");
  }
  if (options.resume_from)
    remarks.push_back(fmt::format("The first {} records were taken on trust.", options.resume_from->size));
  for (const std::int64_t seq : found.restores) {
    remarks.push_back(
        fmt::format("The database was restored from a backup, and history was lost: see record {}.", seq));
  }
  return remarks;
}

int audit_verify(const Invocation& invocation, const VerifyArguments& arguments) {
  if (arguments.bundles.size() > 1) throw Failure("--bundle can be given only once");
  if (!arguments.bundles.empty()) return verify_bundle(invocation, arguments.bundles.front());
  const auto history = open_history(database_url(invocation.settings));
  const auto options = verify_options(invocation.settings, arguments);
  const auditor::Verification found =
      options
          ? auditor::verify(*history, *options)
          : auditor::Verification{.damage = auditor::Damage{0, auditor::Harm::kCheckpoint, options.error().message}};
  const auto remarks = options ? remarks_on(*options, found) : std::vector<std::string>();
  const auto& damage = found.damage;
  if (invocation.json) {
    print_json(
        {{"ok", !damage},
         {"records", found.records},
         {"last_hash", damage ? Json() : Json(to_hex(found.last_hash))},
         {"checkpoint_size", found.anchored > 0 ? Json(found.anchored) : Json()},
         {"damage",
          damage ? Json{{"seq", damage->seq}, {"kind", name_of(damage->harm)}, {"detail", damage->detail}} : Json()},
         {"warnings", remarks}});
    return damage ? kExitFailed : kExitDone;
  }
  if (damage) {
    print_line(fmt::format("FAILED at record {} ({}): {}", damage->seq, name_of(damage->harm), damage->detail));
  } else {
    print_line(fmt::format("OK: {} records verified, {} of them against an outside checkpoint; the last hash is {}",
                           found.records, found.anchored, to_hex(found.last_hash)));
  }
  for (const std::string& remark : remarks) print_line(remark);
  return damage ? kExitFailed : kExitDone;
}

int audit_checkpoint(const Invocation& invocation) {
  const Settings& settings = invocation.settings;
  const KeyRing keys = load_key_ring(settings);
  const auto history = open_history(database_url(settings));
  try {
    auditor::Journal journal(*history, {});
    const std::vector<Checkpoint> kept = kept_checkpoints(settings, keys.public_keys());
    // An emptied log is refused first, so that recording the ring cannot paper over it.
    if (!kept.empty()) auditor::make_checkpoint(*history, keys, settings.checkpoint_file, kept);
    auditor::adopt_ring(journal, keys);
    const auto [origin, size, root, note] = auditor::make_checkpoint(*history, keys, settings.checkpoint_file);
    invocation.json ? print_json({{"origin", origin}, {"size", size}, {"root", to_hex(root)}, {"note", note}})
                    : print_line(std::string_view(note).substr(0, note.size() - 1));
    return kExitDone;
  } catch (const auditor::Inconsistent& refusal) {
    say(fmt::format("glovebox: {}", refusal.what()));
    return kExitFailed;
  }
}

int audit_accept_restore(const Invocation& invocation, const AskerArguments& arguments) {
  const Settings& settings = invocation.settings;
  const auditor::Asker asker = arguments.asker(settings);
  const KeyRing keys = load_key_ring(settings);
  const auto history = open_history(compliance_url(settings));
  const std::vector<Checkpoint> kept = kept_checkpoints(settings, keys.public_keys());
  if (const auto damage = auditor::verify(*history, {.keys = keys.public_keys()}).damage) {
    throw Failure(fmt::format("the database is damaged in itself, at record {} ({}); restore a sound backup",
                              damage->seq, name_of(damage->harm)));
  }
  if (!auditor::verify(*history, {.keys = keys.public_keys(), .checkpoints = kept}).damage) {
    throw Failure("the database agrees with every checkpoint that was kept, so there is no loss to accept");
  }
  auditor::Journal journal(*history, {});
  const auditor::Record record = auditor::accept_restore(journal, keys, kept, asker);
  const Checkpoint next = auditor::make_checkpoint(*history, keys, settings.checkpoint_file);
  invocation.json ? print_json({{"seq", record.seq}, {"origin", next.origin}})
                  : print_line(fmt::format("Record {} says that history was lost. The log goes on as {}.", record.seq,
                                           next.origin));
  return kExitDone;
}

}  // namespace

std::vector<Checkpoint> kept_checkpoints(const Settings& settings, const PublicKeys& keys) {
  std::vector<Checkpoint> kept;
  try {
    if (!settings.brokers.empty()) kept = pipeline::published_checkpoints(kafka_settings(settings), keys);
  } catch (const Failure& error) {
    say(fmt::format("glovebox: the checkpoints topic was not read: {}", error.what()));
  }
  if (auto own = auditor::read_checkpoint_file(settings.checkpoint_file, keys)) kept.push_back(std::move(*own));
  return kept;
}

void add_proof_commands(Command audit) {
  const auto given = std::make_shared<VerifyArguments>();
  const Command verify =
      audit.add("verify", "Check the chain, the tree, signatures, payloads and the rows behind the views",
                "audit verify --public-keys audit.pub --checkpoint last-week.note",
                [given](auto& call) { return audit_verify(call, *given); });
  const Option bundle = verify.option("--bundle", given->bundles, "Check this export or proof, with no database");
  verify
      .option("--checkpoint", given->checkpoints,
              "A checkpoint that you kept (default: the file's and the topic's); may be repeated")
      .excludes(bundle);
  verify.option("--resume-from", given->resume_from, "A checkpoint up to which you have verified before")
      .excludes(bundle);

  audit.add("checkpoint", "Sign the present state, and print the note", "audit checkpoint > today.note",
            audit_checkpoint);

  const auto asker = std::make_shared<AskerArguments>();
  asker->add_to(audit.add("accept-restore", "Record that the database was restored from an old backup, and go on",
                          "audit accept-restore --reason 'disk lost on 3 May'",
                          [asker](auto& call) { return audit_accept_restore(call, *asker); }));
}

}  // namespace glovebox::cli
