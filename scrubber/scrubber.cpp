#include "scrubber/scrubber.h"

#include <algorithm>
#include <optional>

#include "scrubber/characters.h"
#include "scrubber/engine.h"
#include "scrubber/files.h"

namespace glovebox::scrubber {
namespace {

// The cause is never given, since an exception's message could quote the text.
constexpr const char* kWithheld = "[WITHHELD: this text could not be scrubbed]";

// Requests choose which secrets to ask for, so there can be very many sets.
constexpr std::size_t kMostDerived = 32;

// Where each part of a text lies once it is scrubbed.
class OffsetMap {
 public:
  void add(const Redaction& redaction) {
    if (redaction.output.begin == redaction.output.end) {
      moves_.back().input.end = redaction.input.end;
    } else {
      moves_.push_back({redaction.input, redaction.output});
    }
  }

  // A range that touches a secret takes in its whole marker.
  [[nodiscard]] std::string part_of(const std::string& scrubbed, ByteRange range) const {
    if (range.begin >= range.end) return {};
    const std::size_t begin = std::min(place_of(range.begin).begin, scrubbed.size());
    return scrubbed.substr(begin, place_of(range.end - 1).end - begin);
  }

 private:
  struct Move {
    ByteRange input;
    ByteRange output;
  };

  [[nodiscard]] ByteRange place_of(std::size_t byte) const {
    const auto after = std::ranges::upper_bound(moves_, byte, {}, [](const Move& move) { return move.input.begin; });
    if (after == moves_.begin()) return {byte, byte + 1};
    const Move& last = after[-1];
    if (byte < last.input.end) return last.output;
    const std::size_t moved = last.output.end + (byte - last.input.end);
    return {moved, moved + 1};
  }

  std::vector<Move> moves_;
};

}  // namespace

struct Scrubber::Stream::State {
  State(const Engine& owner, std::function<void(const Sighting&)> listener)
      : engine(owner), tally(owner.new_tally()), on_secret(std::move(listener)) {}

  // After a failure the stream says so once, and withholds all that follows.
  std::string advance(std::string_view bytes, bool at_end) {
    std::string out;
    if (failed) return out;
    try {
      if (!rewriter) rewriter.emplace(engine.sources, [this](const Redaction& each) { observe(each); });
      out.reserve(bytes.size() + bytes.size() / 16);
      rewriter->write(bytes, out);
      if (at_end) rewriter->finish(out);
      written += out.size();
      if (at_end || written > last_marker_end) announce();
      return out;
    } catch (...) {
      failed = true;
      rewriter.reset();
      return kWithheld;
    }
  }

  void observe(const Redaction& redaction) {
    const Secret* entry = engine.count(tally, redaction);
    if (!on_secret) return;
    last_marker_end = redaction.output.end;
    if (entry == nullptr) {
      if (latest) latest->range.end = redaction.input.end;
      return;
    }
    announce();
    latest = {{entry->rule, entry->fingerprint, 1, entry->name}, redaction.input, redaction.line};
    // Past the tally's limit, an entry stands for many secrets.
    const auto& fingerprint = engine.shared->options.fingerprint;
    if (entry->fingerprint.empty() && fingerprint) latest->secret.fingerprint = fingerprint(redaction.find.secret);
  }

  void announce() {
    if (const auto sighting = std::exchange(latest, std::nullopt)) on_secret(*sighting);
  }

  const Engine& engine;
  Tally tally;
  std::optional<Rewriter> rewriter;
  bool failed = false;

  std::function<void(const Sighting&)> on_secret;
  std::optional<Sighting> latest;  // held while the next window may add to it
  std::size_t last_marker_end = 0;
  std::size_t written = 0;
};

Scrubber::Stream::Stream(std::unique_ptr<State> state) : state_(std::move(state)) {}
Scrubber::Stream::Stream(Stream&&) noexcept = default;
Scrubber::Stream::~Stream() = default;

Scrubbed Scrubber::Stream::write(std::string_view bytes) { return Scrubbed(state_->advance(bytes, false)); }
Scrubbed Scrubber::Stream::finish() { return Scrubbed(state_->advance({}, true)); }
std::vector<Secret> Scrubber::Stream::secrets() const { return state_->tally.secrets(); }
bool Scrubber::Stream::failed() const { return state_->failed; }

Scrubber::Scrubber(Options options) : engine_(std::make_unique<const Engine>(std::move(options))) {}
Scrubber::Scrubber(std::unique_ptr<const Engine> engine) : engine_(std::move(engine)) {}
Scrubber::~Scrubber() = default;

Scrubber::Stream Scrubber::stream(std::function<void(const Sighting&)> on_secret) const {
  return Stream(std::make_unique<Stream::State>(*engine_, std::move(on_secret)));
}

std::shared_ptr<const Scrubber> Scrubber::given(const SecretNames& names, Reach reach) const {
  if (names.empty()) return {std::shared_ptr<const Scrubber>(), this};
  const std::lock_guard lock(engine_->mutex);
  auto& derived = engine_->derived;
  if (const auto kept = derived.find({names, reach}); kept != derived.end()) return kept->second;
  if (derived.size() == kMostDerived) derived.clear();
  std::shared_ptr<const Scrubber> made(new Scrubber(std::make_unique<const Engine>(*engine_, names, reach)));
  return derived[{names, reach}] = std::move(made);
}

std::shared_ptr<const Scrubber> Scrubber::given(const SecretNames& names,
                                                const std::multimap<std::string, std::string>& others) const {
  if (others.empty()) return given(names);
  Options options = engine_->shared->options;
  SecretNames all = names;
  for (const auto& [name, value] : others) {
    const std::string key = fmt::format("{} #{}", name, options.known_secrets.size());
    options.known_secrets[key] = value;
    options.reported_as[key] = name;
    all.insert(key);
  }
  // An engine holds what it shares with its parent.
  return std::shared_ptr<const Scrubber>(
      new Scrubber(std::make_unique<const Engine>(Engine(std::move(options)), all, Reach::kAcrossLines)));
}

Scrubbed Scrubber::scrub(std::string_view text) const {
  return Scrubbed(engine_->rewrite(text, [](const Redaction&) {}).value_or(kWithheld));
}

Cleaned Scrubber::clean(std::string_view text) const {
  Tally tally = engine_->new_tally();
  auto out = engine_->rewrite(text, [&](const Redaction& each) { engine_->count(tally, each); });
  return {Scrubbed(std::move(out).value_or(kWithheld)), tally.secrets()};
}

Cleaned Scrubber::clean_value(std::string_view name, std::string_view value) const {
  // No quote can enclose such a value, so it is judged without its own, and goes whole if any of it would.
  if (std::ranges::all_of(std::string_view("\"'`"), [&](char c) { return value.find(c) != std::string_view::npos; })) {
    std::string masked(value);
    std::ranges::replace(masked, '"', '^');
    std::vector<Secret> found = clean_value(name, masked).secrets;
    if (!found.empty()) return {Scrubbed(fmt::format("[REDACTED:{}]", found.front().rule)), std::move(found)};
  }
  const char quote = !contains(value, "\"") ? '"' : !contains(value, "'") ? '\'' : '`';
  const std::string pair = fmt::format("{0}: {1}{2}{1}", name, quote, value);
  const ByteRange range{pair.size() - 1 - value.size(), pair.size() - 1};
  Tally tally = engine_->new_tally();
  OffsetMap offsets;
  const auto out = engine_->rewrite(pair, [&](const Redaction& each) {
    offsets.add(each);
    if (each.input.end > range.begin) engine_->count(tally, each);
  });
  return {Scrubbed(out ? offsets.part_of(*out, range) : kWithheld), tally.secrets()};
}

CleanedFile Scrubber::clean_file(std::string_view content, Expansion* shared) const {
  Tally tally = engine_->new_tally();
  const Rewrite rewrite = [&](std::string_view part, Counting counting) {
    return engine_->rewrite(part, [&](const Redaction& each) {
      if (counting == Counting::kOn) engine_->count(tally, each);
    });
  };
  RewrittenFile file = rewrite_file(content, rewrite, shared);
  return {Scrubbed(std::move(file.content)), tally.secrets(), std::move(file.withheld)};
}

std::vector<Scrubbed> Scrubber::excerpts(std::string_view text, std::span<const ByteRange> ranges) const {
  std::vector<Scrubbed> parts;
  if (ranges.empty()) return parts;
  OffsetMap offsets;
  const auto out = engine_->rewrite(text, [&](const Redaction& each) { offsets.add(each); });
  parts.reserve(ranges.size());
  for (const ByteRange& range : ranges) {
    parts.push_back(Scrubbed(out ? offsets.part_of(*out, {range.begin, std::min(range.end, text.size())}) : kWithheld));
  }
  return parts;
}

bool Scrubber::holds_provider_secret(std::string_view id) const {
  bool found = false;
  const auto out = engine_->rewrite(id, [&](const Redaction& each) {
    found |= each.find.matcher->kind() == Kind::kProvider || !each.find.name.empty();
  });
  return found || !out;
}

}  // namespace glovebox::scrubber
