#include "policy/inspector.h"

#include <algorithm>
#include <tuple>

#include "core/error.h"
#include "policy/reading/reader.h"

namespace glovebox::policy {
namespace {

using reading::Place;

// A step alone, such as `exec(x)`, tells a reader little.
ByteRange with_its_line(std::string_view code, ByteRange step) {
  constexpr std::size_t kContextBytes = 120;
  const std::size_t end =
      step.begin + utf8_head(code.substr(step.begin, step.end - step.begin), 2 * kContextBytes).size();
  const std::string_view before = utf8_tail(code.substr(0, step.begin), kContextBytes);
  const std::string_view after = utf8_head(code.substr(end), kContextBytes);
  return {step.begin - before.size() + (before.rfind('\n') + 1), end + std::min(after.find('\n'), after.size())};
}

class Lines {
 public:
  explicit Lines(std::string_view code) {
    for (std::size_t at = code.find('\n'); at != std::string_view::npos; at = code.find('\n', at + 1)) {
      ends_.push_back(at);
    }
  }

  [[nodiscard]] std::int64_t of(const Place& place) const {
    return place.file != 0 ? 0 : 1 + (std::ranges::lower_bound(ends_, place.range.begin) - ends_.begin());
  }

 private:
  std::vector<std::size_t> ends_;
};

std::vector<Use> uses(const reading::Names& names, const Lines& lines) {
  std::vector<Use> list;
  list.reserve(names.size());
  for (const auto& [name, place] : names) list.push_back({name, lines.of(place)});
  std::ranges::sort(list, {}, [](const Use& use) {
    return std::tuple<bool, std::int64_t, std::string_view>(use.line == 0, use.line, use.name);
  });
  return list;
}

}  // namespace

std::vector<Finding> Inspector::inspect(std::string_view language, std::string_view code) const {
  return examine(language, code, {}).findings;
}

Inspection Inspector::examine(std::string_view language, std::string_view code,
                              std::span<const InputFile> files) const {
  reading::Reader reader;
  reader.read_job(reading::language_named(language), code, files);

  const Lines lines(code);
  Inspection inspection{
      .imports = uses(reader.imports(), lines), .calls = uses(reader.calls(), lines), .complete = reader.complete()};
  for (const auto& [rule, place] : reader.matches()) {
    Finding& finding = inspection.findings.emplace_back(code_rules()[rule].finding);
    finding.line = lines.of(place);
    if (place.file == 0) {
      finding.evidence = with_its_line(code, place.range);
    } else {
      // A file's name is the job's own text, which a finding never holds.
      finding.explanation += fmt::format(" This is in input file number {}.", place.file);
    }
  }
  std::ranges::sort(inspection.findings, {}, [](const Finding& finding) {
    return std::tuple<bool, std::size_t, std::string_view>(finding.line == 0, finding.evidence.begin, finding.rule);
  });
  return inspection;
}

}  // namespace glovebox::policy
