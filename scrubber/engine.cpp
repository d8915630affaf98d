#include "scrubber/engine.h"

#include "scrubber/match/fragments.h"
#include "scrubber/match/known_values.h"
#include "scrubber/rules/operator_rules.h"
#include "scrubber/rules/stock.h"

namespace glovebox::scrubber {

Scrubber::Engine::Engine(Options options) {
  const auto made = std::make_shared<Shared>();
  made->options = std::move(options);
  shared = made;

  std::vector<KnownValue> values;
  std::map<std::string_view, const std::pair<const std::string, std::string>*> first_with_value;
  for (const auto& entry : made->options.known_secrets) {
    const auto [first, is_new] = first_with_value.try_emplace(entry.second, &entry);
    reported[entry.first] = first->second;
    if (is_new) values.push_back({entry.first, entry.second});
  }
  for (const std::string& value : made->options.own_secrets) {
    if (!first_with_value.contains(value)) values.push_back({{}, value});
  }

  if (made->options.stock_rules) sources.catalogs.push_back(&stock_catalog());
  sources.unfinished_values = unfinished_values(values);
  if (Matchers matchers = known_value_matchers(values); !matchers.empty()) {
    sources.catalogs.push_back(&made->whole_values.emplace(std::move(matchers)));
  }
  if (made->options.rules) made->options.rules->add_to(sources);
}

Scrubber::Engine::Engine(const Engine& parent, const SecretNames& given, Reach reach)
    : shared(parent.shared), sources(parent.sources), reported(parent.reported) {
  const auto& known = shared->options.known_secrets;
  std::vector<KnownValue> values;
  for (const std::string& name : given) {
    const auto entry = known.find(name);
    if (entry == known.end()) throw Failure(fmt::format("there is no secret named {}", name));
    values.push_back({entry->first, entry->second});
    for (auto& [other, report] : reported) {
      if (report->second == entry->second) report = &*entry;
    }
  }
  fragments = fragment_search(values, reach == Reach::kAcrossLines);
  std::erase(sources.searches, parent.fragments.get());
  sources.searches.push_back(fragments.get());
  if (reach == Reach::kAcrossLines) sources.unfinished_values.clear();  // every line runs on as it is
}

std::optional<std::string> Scrubber::Engine::rewrite(std::string_view text, Rewriter::Observer observer) const {
  try {
    std::string out;
    out.reserve(text.size());
    Rewriter rewriter(sources, std::move(observer));
    rewriter.write(text, out);
    rewriter.finish(out);
    return out;
  } catch (...) {
    return std::nullopt;
  }
}

const Secret* Scrubber::Engine::count(Tally& tally, const Redaction& redaction) const {
  const Find& find = redaction.find;
  if (redaction.output.begin == redaction.output.end) return nullptr;
  if (find.name.empty()) return find.continues ? nullptr : &tally.add(find.matcher->id(), find.secret);
  const auto& [key, value] = *reported.at(find.name);
  const auto& renamed = shared->options.reported_as;
  const auto other = renamed.find(key);
  return &tally.add_known(find.matcher->id(), key, other == renamed.end() ? key : other->second, value);
}

}  // namespace glovebox::scrubber
