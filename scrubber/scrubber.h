// Finds secrets and replaces each with `[REDACTED:rule]`. The only maker of `Scrubbed`.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"
#include "core/finding.h"
#include "core/scrubbed.h"
#include "scrubber/expansion.h"

namespace glovebox::scrubber {

class OperatorRules;

struct Options {
  // Turns a secret into its keyed fingerprint. Called from many threads. Without it, fingerprints are empty.
  std::function<std::string(std::string_view secret)> fingerprint;
  // The worker's own passwords and keys, which are redacted wherever they stand whole.
  std::vector<std::string> own_secrets;
  // The configured secrets, by name. They too are redacted whole, and in more shapes for a job that was given them.
  std::map<std::string, std::string> known_secrets;
  // For a known secret that is reported under another name than its own. Several may share one.
  std::map<std::string, std::string> reported_as;
  std::shared_ptr<const OperatorRules> rules;  // may be null
  bool stock_rules = true;
};

using SecretNames = std::set<std::string>;

// How far apart the pieces of a given secret may lie. Only with `kLine` does a stream give each line back as it ends.
enum class Reach { kLine, kAcrossLines };

// One secret at one place in a stream.
struct Sighting {
  Secret secret;
  ByteRange range;       // in the input
  std::size_t line = 0;  // on which it starts, from 1
};

// A text without its secrets, and which they were.
struct Cleaned {
  Scrubbed text;
  std::vector<Secret> secrets;
};

struct CleanedFile {
  Scrubbed content;
  std::vector<Secret> secrets;
  std::string withheld;  // if not empty, why there is no content
};

// Immutable and thread-safe. No input makes a method throw: text that cannot be scrubbed is withheld.
class Scrubber final : public Redactor {
 public:
  // Scrubs text that arrives in pieces, in bounded memory. However the text is split, the pieces returned join to
  // what `clean` gives for the whole. For one thread at a time; must not outlive its scrubber.
  class Stream {
   public:
    Stream(Stream&&) noexcept;
    ~Stream();

    // Returns as much as can no longer turn out to be part of a secret.
    Scrubbed write(std::string_view bytes);
    Scrubbed finish();
    [[nodiscard]] std::vector<Secret> secrets() const;
    // Whether scrubbing failed. The stream then gave one notice, and gives nothing more.
    [[nodiscard]] bool failed() const;

   private:
    friend class Scrubber;
    struct State;
    explicit Stream(std::unique_ptr<State> state);
    std::unique_ptr<State> state_;
  };

  // Throws Failure if the rules cannot be loaded.
  explicit Scrubber(Options options = {});
  ~Scrubber() override;

  [[nodiscard]] Scrubbed scrub(std::string_view text) const override;
  [[nodiscard]] Cleaned clean(std::string_view text) const;

  // Cleans a value as it would be cleaned beside its name, as in a label.
  [[nodiscard]] Cleaned clean_value(std::string_view name, std::string_view value) const;

  // Text is rewritten. A file that holds a secret and that a rewrite would damage is withheld. Archives are
  // unpacked, within one file's limits and within what is left of `shared`.
  [[nodiscard]] CleanedFile clean_file(std::string_view content, Expansion* shared = nullptr) const;

  // Each range of `text` as it reads once the whole is scrubbed, so a range that cuts a secret shows none of it.
  [[nodiscard]] std::vector<Scrubbed> excerpts(std::string_view text, std::span<const ByteRange> ranges) const;

  // Whether an id holds a secret in a provider's format, or a configured one. Guesses from context do not count.
  [[nodiscard]] bool holds_provider_secret(std::string_view id) const;

  // `on_secret`, if set, hears of each secret in order, no later than the call that returns the text after it.
  [[nodiscard]] Stream stream(std::function<void(const Sighting&)> on_secret = {}) const;

  // The scrubber for a job that was given these known secrets. It also finds them reversed, broken by whitespace and in
  // fragments, which for any other secret would let the job test a guess a byte at a time. It must not outlive this
  // one. Throws Failure if a name is unknown.
  [[nodiscard]] std::shared_ptr<const Scrubber> given(const SecretNames& names,
                                                      Reach reach = Reach::kAcrossLines) const;

  // The same for values that need not be configured any more. Each is reported under its name, which others may share.
  // It is made afresh.
  [[nodiscard]] std::shared_ptr<const Scrubber> given(const SecretNames& names,
                                                      const std::multimap<std::string, std::string>& others) const;

 private:
  struct Engine;
  explicit Scrubber(std::unique_ptr<const Engine> engine);

  std::unique_ptr<const Engine> engine_;
};

}  // namespace glovebox::scrubber
