#include "pipeline/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

namespace glovebox::pipeline {
namespace {

// In the order of Level.
constexpr std::pair<const char*, const char*> kLevels[] = {
    {"glovebox_consumer_lag_messages", "Requests in Kafka that no worker has taken in"},
    {"glovebox_queue_waiting_jobs", "Jobs in the inbox that wait for a worker"},
    {"glovebox_queue_running_jobs", "Jobs that any worker has in hand"},
    {"glovebox_queue_held_jobs", "Jobs that wait for approval"},
    {"glovebox_queue_oldest_seconds", "How long the oldest waiting job has been in the inbox"},
    {"glovebox_outbox_messages", "Messages that wait to be published"},
    {"glovebox_checkpoint_age_seconds", "The age of the last record that a checkpoint covers"},
    {"glovebox_slots", "Jobs that this worker can run at once"},
    {"glovebox_slots_busy", "Jobs that this worker has in hand"},
    {"glovebox_intake_paused", "1 while this worker takes in no requests at all"},
    {"glovebox_database_up", "1 if PostgreSQL answered when last asked"},
    {"glovebox_broker_up", "1 if Kafka answered when last asked"},
};

}  // namespace

struct Metrics::Series {
  using Counters = prometheus::Family<prometheus::Counter>;

  Counters& counters(const char* name, const char* help) {
    return prometheus::BuildCounter().Name(name).Help(help).Register(registry);
  }

  prometheus::Registry registry;
  Counters& jobs = counters("glovebox_jobs_total", "Outcomes and holds that this worker recorded");
  Counters& rejections = counters("glovebox_rejections_total", "Messages that could not be used");
  Counters& redactions = counters("glovebox_redactions_total", "Secrets that were redacted");
  Counters& alerts = counters("glovebox_alerts_total", "Alerts about jobs, before any folding");
  prometheus::Counter& retries = counters("glovebox_retries_total", "Claims of a job that a worker had lost").Add({});
  std::vector<prometheus::Histogram*> steps;
  std::vector<prometheus::Gauge*> levels;
};

// Series that can be known in advance start at zero, so that a rate sees their first event.
Metrics::Metrics() : series_(std::make_unique<Series>()) {
  prometheus::Registry& registry = series_->registry;
  const prometheus::Histogram::BucketBoundaries bounds = {0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1,
                                                          0.25,   0.5,   1,      2.5,   10,   60,    300};
  auto& steps =
      prometheus::BuildHistogram().Name("glovebox_stage_seconds").Help("Time in each stage").Register(registry);
  for (const auto name : kNames<Step>) series_->steps.push_back(&steps.Add({{"stage", std::string(name)}}, bounds));
  for (const auto& [name, help] : kLevels) {
    series_->levels.push_back(&prometheus::BuildGauge().Name(name).Help(help).Register(registry).Add({}));
  }
  for (const auto name : kNames<Status>) series_->jobs.Add({{"status", std::string(name)}});
  for (const auto name : kNames<auditor::Cause>) series_->rejections.Add({{"cause", std::string(name)}});
  prometheus::BuildGauge()
      .Name("glovebox_build_info")
      .Help("The release")
      .Register(registry)
      .Add({{"version", GLOVEBOX_VERSION}})
      .Set(1);
}

Metrics::~Metrics() = default;

void Metrics::observe(Step step, Clock::duration taken) {
  series_->steps.at(static_cast<std::size_t>(step))->Observe(std::chrono::duration<double>(taken).count());
}

void Metrics::set(Level level, double value) { series_->levels.at(static_cast<std::size_t>(level))->Set(value); }

double Metrics::get(Level level) const { return series_->levels.at(static_cast<std::size_t>(level))->Value(); }

void Metrics::count(const auditor::Summary& outcome) {
  series_->jobs.Add({{"status", outcome.status}}).Increment();
  for (const auto& [rule, times] : outcome.redactions) {
    series_->redactions.Add({{"rule", rule}}).Increment(static_cast<double>(times));
  }
  for (const auto& [rule, severity] : outcome.alerts) {
    series_->alerts.Add({{"rule", rule}, {"severity", severity}}).Increment();
  }
}

void Metrics::count(auditor::Cause rejected) {
  series_->rejections.Add({{"cause", std::string(name_of(rejected))}}).Increment();
}

void Metrics::count_retry() { series_->retries.Increment(); }

std::string Metrics::exposition() const { return prometheus::TextSerializer().Serialize(series_->registry.Collect()); }

}  // namespace glovebox::pipeline
