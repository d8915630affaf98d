// A filter that needs no service. It writes what it can after every read, so it keeps up with `tail -f`.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "cli/commands/commands.h"
#include "cli/json.h"
#include "cli/secrets.h"
#include "core/text.h"
#include "scrubber/files.h"
#include "scrubber/rules/operator_rules.h"

namespace glovebox::cli {
namespace {

constexpr std::size_t kReadBytes = 128 << 10;
constexpr std::size_t kLargestContainer = 256 << 20;

class Input {
 public:
  explicit Input(const std::string& path) : fd_(open_input(path)), buffer_(kReadBytes) {}

  [[nodiscard]] int fd() const { return fd_.get(); }

  // Enough to tell a container by, but no more than has arrived once there is a whole line.
  std::string_view first() {
    std::string_view head;
    while (!ended_ && head.size() < scrubber::kContainerSignatureBytes && head.find('\n') == std::string_view::npos) {
      head = {buffer_.data(), head.size() + read_at(head.size())};
    }
    return head;
  }

  // Empty at the end. It takes the place of what was returned before.
  std::string_view next() { return {buffer_.data(), ended_ ? 0 : read_at(0)}; }

 private:
  std::size_t read_at(std::size_t offset) {
    const std::size_t count = read_some(fd_.get(), std::span(buffer_).subspan(offset));
    ended_ = count == 0;
    return count;
  }

  Fd fd_;
  std::vector<char> buffer_;
  bool ended_ = false;
};

bool is_same_file(int fd, const struct stat& other) {
  struct stat status{};
  return ::fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_dev == other.st_dev &&
         status.st_ino == other.st_ino;
}

Fd open_report(const std::string& path, const Input& input) {
  if (path.empty()) return {};
  if (struct stat status{}; ::stat(path.c_str(), &status) == 0) {
    if (is_same_file(input.fd(), status) || is_same_file(STDOUT_FILENO, status)) {
      throw Failure(fmt::format("--report {} would overwrite the input or the output", path));
    }
  }
  Fd fd(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!fd) throw_errno(fmt::format("cannot write {}", path));
  return fd;
}

// The scrubbed text and the findings, each to where it is wanted.
class Output {
 public:
  Output(bool json, Fd report) : json_(json), report_(std::move(report)) {}

  [[nodiscard]] bool wants_findings() const { return json_ || report_; }

  void note(const scrubber::Sighting& found) {
    note(found.secret,
         {{"line", found.line}, {"offset", found.range.begin}, {"length", found.range.end - found.range.begin}});
  }

  // A secret inside a container has no place in the input's bytes.
  void note(const Secret& secret) {
    note(secret, {{"line", nullptr}, {"offset", nullptr}, {"length", nullptr}, {"count", secret.count}});
  }

  void write(const Scrubbed& text) {
    if (report_) write_all(report_.get(), findings_);
    write_all(STDOUT_FILENO, json_ ? findings_ : text.bytes());
    findings_.clear();
  }

 private:
  void note(const Secret& secret, const Json& place) {
    Json finding = {{"rule", secret.rule}};
    finding.update(place);
    if (!secret.name.empty()) finding["name"] = secret.name;
    if (!secret.fingerprint.empty()) finding["fingerprint"] = secret.fingerprint;
    findings_.append(finding.dump(-1, ' ', false, Json::error_handler_t::replace)).push_back('\n');
  }

  bool json_;
  Fd report_;
  std::string findings_;
};

int withheld(std::string_view reason) {
  say(fmt::format("glovebox: withheld: {}", for_terminal(reason, false)));
  return kExitFailed;
}

int scrub_stream(const scrubber::Scrubber& scrubber, std::string_view piece, Input& input, Output& output) {
  scrubber::Scrubber::Stream stream = output.wants_findings()
                                          ? scrubber.stream([&](const scrubber::Sighting& each) { output.note(each); })
                                          : scrubber.stream();
  for (; !piece.empty() && !stream.failed(); piece = input.next()) output.write(stream.write(piece));
  output.write(stream.finish());
  return stream.failed() ? withheld("The rest of the input could not be scrubbed.") : kExitDone;
}

int scrub_container(const scrubber::Scrubber& scrubber, std::string_view piece, Input& input, Output& output) {
  std::string content;
  for (; !piece.empty(); piece = input.next()) {
    content += piece;
    if (content.size() > kLargestContainer) {
      return withheld(fmt::format("The archive is over {} MiB. Unpack it first.", kLargestContainer >> 20));
    }
  }
  const scrubber::CleanedFile cleaned = scrubber.clean_file(content);
  for (const Secret& secret : cleaned.secrets) output.note(secret);
  output.write(cleaned.content);
  return cleaned.withheld.empty() ? kExitDone : withheld(cleaned.withheld);
}

scrubber::Options options_for(const Settings& settings, const ScrubArguments& arguments) {
  const std::vector<SecretSource> configured = or_throw(secret_sources(settings.config));
  scrubber::Options options = readable_secrets(settings);
  options.rules = or_throw(scrubber::OperatorRules::load({settings.config, arguments.rule_files, arguments.packs}));
  for (const std::string& name : arguments.secrets) {
    // It is not quoted, since the likely mistake is to have given the value.
    if (!is_variable_name(name)) throw Failure("--secret takes the name of a configured secret or of a variable");
    if (options.known_secrets.contains(name)) continue;
    const auto source = std::ranges::find(configured, name, &SecretSource::name);
    const SecretSource variable{.name = name, .variable = name, .place = "--secret"};
    options.known_secrets.emplace(name, or_throw((source == configured.end() ? variable : *source).read()));
  }
  return options;
}

}  // namespace

int scrub(const Invocation& invocation, const ScrubArguments& arguments) {
  scrubber::Options options = options_for(invocation.settings, arguments);
  const Expected<KeyRing> keys = KeyRing::load(invocation.settings.keyring);
  if (keys) use_key_ring(options, *keys);
  const scrubber::Scrubber general(std::move(options));
  const auto scrubber = general.given({arguments.secrets.begin(), arguments.secrets.end()}, scrubber::Reach::kLine);

  Input input(arguments.path);
  Output output(invocation.json, open_report(arguments.report, input));
  const std::string_view head = input.first();
  return (scrubber::is_container(head) ? scrub_container : scrub_stream)(*scrubber, head, input, output);
}

}  // namespace glovebox::cli
