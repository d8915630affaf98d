#include "pipeline/custodian.h"

#include "auditor/messages.h"
#include "auditor/proof/signer.h"
#include "core/clock.h"
#include "core/wakeup.h"
#include "ingest/producer.h"
#include "ingest/reader.h"

namespace glovebox::pipeline {
namespace {

using namespace std::chrono_literals;
using auditor::Kind;

constexpr auto kLongestTopicRead = 15s;
constexpr auto kLongestPause = 60s;

}  // namespace

std::vector<auditor::Checkpoint> published_checkpoints(const ingest::KafkaSettings& kafka, const PublicKeys& keys) {
  ingest::TopicReader reader(kafka, Topic::kCheckpoints, ingest::TopicReader::From::kRecent);
  const auto deadline = std::chrono::steady_clock::now() + kLongestTopicRead;
  std::vector<auditor::Checkpoint> found;
  while (!reader.caught_up()) {
    if (std::chrono::steady_clock::now() > deadline) throw Failure("the broker stopped answering");
    const auto message = reader.next(100ms);
    if (!message) continue;
    if (auto opened = auditor::open_checkpoint(message->value, keys)) found.push_back(std::move(*opened));
  }
  return found;
}

Custodian::Custodian(Stages stages, CustodySettings settings, std::optional<ingest::KafkaSettings> kafka)
    : stages_(stages), settings_(std::move(settings)), kafka_(std::move(kafka)) {
  const KeyRing& keys = stages_.keys;
  // A new worker has no file, and must not sign a history that the others never saw.
  if (kafka_) published_ = published_checkpoints(*kafka_, keys.public_keys());
  checkpoint(keys);

  auditor::Journal& journal = stages_.auditor.journal();
  const std::int64_t configuration = auditor::record_configuration(journal, keys, settings_.policy.texts);
  stages_.profiles.set({settings_.policy.profiles, configuration});
  auditor::record_start(
      journal, keys,
      {stages_.auditor.worker(),
       kafka_ ? "serve" : "run",
       settings_.host,
       {std::string(kNamespaceBackend), stages_.backends.get(std::string(kNamespaceBackend)).controls()},
       configuration});
  if (!kafka_) return;

  signer_ = repeat(settings_.checkpoint_interval, [this](const std::stop_token& /*stop*/) {
    const KeyRing current = or_throw(KeyRing::load(settings_.keyring));
    if (auditor::is_due(stages_.database, current, Kind::kHeartbeat, settings_.checkpoint_interval)) {
      auditor::record_heartbeat(stages_.auditor.journal(), current, stages_.auditor.worker());
    }
    checkpoint(current);
  });
  verifier_ = repeat(std::min<std::chrono::seconds>(settings_.verify_interval, kLongestPause),
                     [this](const std::stop_token& stop) { verify(stop); });
}

Custodian::~Custodian() {
  signer_ = {};
  verifier_ = {};
  try {
    const KeyRing current = KeyRing::load(settings_.keyring).value_or(stages_.keys);
    auditor::record_stop(stages_.auditor.journal(), current, stages_.auditor.worker());
    checkpoint(current);
  } catch (const std::exception& error) {
    stages_.log.warning("the worker's stop is not recorded and signed", {error});
  }
}

std::jthread Custodian::repeat(std::chrono::seconds interval, std::function<void(const std::stop_token&)> duty) {
  return std::jthread([this, interval, duty = std::move(duty)](const std::stop_token& stop) {
    for (Wakeup timer; timer.wait_for(interval, stop), !stop.stop_requested();) {
      try {
        duty(stop);
      } catch (const std::exception& error) {
        if (!stop.stop_requested()) stages_.log.warning("a check of the audit log is put off", {error});
      }
    }
  });
}

void Custodian::checkpoint(const KeyRing& keys) {
  try {
    auditor::make_checkpoint(stages_.database, keys, settings_.checkpoint_file, published_);
    published_.clear();  // the file now extends them all
    refusing_ = false;
  } catch (const auditor::Inconsistent& refusal) {
    if (!refusing_) report(keys, {.damage = refusal.damage});
    refusing_ = true;
  }
}

void Custodian::verify(const std::stop_token& stop) {
  const KeyRing keys = or_throw(KeyRing::load(settings_.keyring));
  auditor::VerifyOptions options{.keys = keys.public_keys(), .stop = stop};
  if (auto own = auditor::read_checkpoint_file(settings_.checkpoint_file, *options.keys)) options.checkpoints = {*own};
  auditor::Verification verification;
  try {
    if (!auditor::is_due(stages_.database, keys, Kind::kVerification, settings_.verify_interval)) return;
    verification = auditor::verify(stages_.database, options);
  } catch (const store::Unavailable&) {
    throw;
  } catch (const Failure&) {
    if (stop.stop_requested()) return;
    verification.damage = {0, auditor::Harm::kUnreadable, "the tables cannot be read; run `glovebox audit verify`"};
  }
  report(keys, verification);
}

void Custodian::report(const KeyRing& keys, const auditor::Verification& verification) {
  if (const auto& damage = verification.damage) {
    stages_.log.error(
        "the audit log is damaged",
        {{"seq", damage->seq}, {"kind", damage->harm}, {"detail", stages_.scrubber.scrub(damage->detail)}});
  }
  const auditor::Draft draft = auditor::draft_verification(keys, stages_.auditor.worker(), verification);
  auditor::Record record;
  try {
    stages_.auditor.journal().write([&](auditor::Appender& appender) { record = appender.append(draft); });
  } catch (const Failure&) {
    if (!verification.damage || !kafka_) throw;
    record = auditor::place(draft, verification.damage->seq, std::string(auditor::kHashBytes, '\0'), now_us());
  }
  // Whoever damaged the log can also empty the outbox, so the alert goes straight to the broker as well.
  if (verification.damage && kafka_) ingest::Producer(*kafka_).publish(std::array{auditor::render_alert(record, 0)});
}

}  // namespace glovebox::pipeline
