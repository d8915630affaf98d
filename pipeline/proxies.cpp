#include "pipeline/proxies.h"

#include "executor/confine/plan.h"

namespace glovebox::pipeline {
namespace {

// Requests choose which credentials to ask for, so there can be very many sets.
constexpr std::size_t kMostScrubbers = 32;

egress::Veil new_veil(const scrubber::Scrubber& scrubber) {
  return [stream = std::make_shared<scrubber::Scrubber::Stream>(scrubber.stream())](std::string_view bytes, bool last) {
    std::string passed = stream->write(bytes).bytes();
    if (last) passed += stream->finish().bytes();
    if (stream->failed()) throw Failure("the response could not be scrubbed");
    return passed;
  };
}

}  // namespace

// It knows these values alone, since the rest of a response is the job's to read. It matches them only whole, or the
// job could have an upstream echo a guess, and learn a value a byte at a time.
std::shared_ptr<const scrubber::Scrubber> Proxies::scrubber_for(const scrubber::SecretNames& names) {
  if (names.empty()) return nullptr;
  const std::lock_guard lock(mutex_);
  if (const auto kept = scrubbers_.find(names); kept != scrubbers_.end()) return kept->second;
  if (scrubbers_.size() == kMostScrubbers) scrubbers_.clear();
  scrubber::Options options{.stock_rules = false};
  for (const std::string& name : names) options.known_secrets.emplace(name, secrets_.at(name));
  return scrubbers_[names] = std::make_shared<const scrubber::Scrubber>(std::move(options));
}

Outcome Proxies::run(executor::Backend& backend, executor::Job job, const egress::Grant& grant,
                     std::span<const std::string> asked, executor::OutputSink& output) {
  std::vector<egress::Injection> injections;
  scrubber::SecretNames hidden;
  for (const std::string& name : asked) {
    const auto credential = grant.credentials.find(name);
    if (credential == grant.credentials.end()) continue;
    auto value = credential->second.value_with(secrets_.at(name));
    if (!value)
      return {Status::kError, fmt::format("The credential {} cannot be used: {}.", name, value.error().message)};
    injections.push_back({credential->second.upstream, {credential->second.header, std::move(*value)}});
    hidden.insert(name);
    job.environment[name] = "placeholder";
  }

  const auto scrubber = scrubber_for(hidden);
  egress::Proxy proxy(grant, tls_, std::move(injections), [&] { return new_veil(*scrubber); });
  const std::vector<InputFile> home = proxy.home_files(executor::kJobHome);
  job.home = home;
  job.environment.merge(proxy.environment(executor::kJobHome));
  job.on_door = [&](std::unique_ptr<Door> door) { proxy.serve(std::move(door)); };
  Outcome outcome = backend.run(job, output);
  proxy.finish(outcome.behaviour);
  return outcome;
}

}  // namespace glovebox::pipeline
