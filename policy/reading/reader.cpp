#include "policy/reading/reader.h"

#include <algorithm>
#include <tuple>

namespace glovebox::policy::reading {
namespace {

constexpr int kMaxPasses = 5;
constexpr std::string_view kPlaceholderStart = "_U0";
constexpr std::string_view kWordSeparators = " \t\n\"'=";

bool has_one_of_each(const Traits& traits, const std::vector<Traits>& groups) {
  return std::ranges::all_of(groups, [&](const Traits& group) { return (traits & group).any(); });
}

bool earlier(const Place& a, const Place& b) {
  return std::tie(a.file, a.range.begin) < std::tie(b.file, b.range.begin);
}

void keep_earliest(std::map<std::size_t, Place>& places, std::size_t key, const Place& place) {
  Place& kept = places.emplace(key, place).first->second;
  if (earlier(place, kept)) kept = place;
}

}  // namespace

Reader::Reader()
    : rules_(indexed_code_rules()),
      known_{.assembled = rules_.trait("assembled"),
             .decoded = rules_.trait("decoded"),
             .endless = rules_.trait("endless"),
             .environment = rules_.trait("environment"),
             .evaluates = rules_.trait("evaluates"),
             .loads = rules_.trait("loads"),
             .reads = rules_.trait("reads"),
             .runs = rules_.trait("runs"),
             .saves = rules_.trait("saves")} {}

void Reader::read_job(Language language, std::string_view code, std::span<const InputFile> files) {
  for (int pass = 0; pass < kMaxPasses && !budget_.spent(); ++pass) {
    // An earlier pass met some names before their definitions.
    imports_.clear();
    calls_.clear();
    resolved_ = true;
    grew_ = false;
    read_file(0, language, code);
    for (std::size_t i = 0; i < files.size(); ++i) {
      const auto run_as = executed_.find(base_name(files[i].path));
      Language its_language = run_as == executed_.end() ? Language::kOther : run_as->second;
      if (its_language == Language::kOther) its_language = language_of_file(files[i].path, files[i].content);
      if (its_language == Language::kOther) continue;
      if (files[i].content.empty() && !files[i].ref.empty()) note_unresolved();
      read_file(i + 1, its_language, files[i].content);
    }
    if (!grew_) break;
  }
}

void Reader::read_file(std::size_t number, Language language, std::string_view script) {
  place_ = {.file = number};
  observe("#source", script, {});
  walk(language, script, {});
}

void Reader::walk(Language language, std::string_view script, Traits traits) {
  if (language == Language::kOther) return note_unresolved();
  if (script.size() > kMaxScriptBytes || layers_ == kMaxLayers || !budget_.charge(script.size())) {
    give_up();
    return;
  }
  const auto [entry, is_new] = scripts_.try_emplace({language, std::string(script)});
  Parsed& parsed = entry->second;
  if (is_new) parsed.tree = parse(language, entry->first.second, budget_);
  if (parsed.tree.cut_short) give_up();
  // The interpreter may make sense of what the grammar could not.
  if (parsed.tree.has_errors) note_unresolved();
  if (parsed.open) return;

  if (layers_ == 0) outermost_ = entry->first.second;
  parsed.open = true;
  ++layers_;
  if (language == Language::kBash) {
    walk_shell(*this, parsed.tree.root, traits);
  } else {
    walk_program(*this, language, parsed.tree.root);
  }
  --layers_;
  parsed.open = false;
}

ByteRange Reader::range_of(const Node& node) const {
  const auto begin = static_cast<std::size_t>(node.text.data() - outermost_.data());
  return {begin, begin + node.text.size()};
}

Value Reader::give_up() {
  if (!cut_short_) observe("#unreadable", "", {});
  cut_short_ = true;
  return {};
}

Step Reader::observe(std::string_view subject, std::string_view text, Traits inputs) {
  Step step;
  const Traits given = inputs | context;
  for (const std::size_t index : rules_.clauses_for(subject)) {
    const Clause& clause = rules_.clauses[index];
    if ((clause.is.any() && (clause.is & step.is).none()) || (clause.gives & step.is).any()) continue;
    if (!has_one_of_each(given, clause.from)) continue;
    const std::optional<std::size_t> at = clause.text ? clause.text->find(text) : 0;
    if (!at || (clause.unless && clause.unless->find(text))) continue;
    step.is |= clause.gives;
    if (!clause.rule) continue;
    keep_earliest(matched_clauses_, index, subject == "#source" ? Place{place_.file, {*at, *at}} : place_);
  }
  budget_.charge(text.size());
  seen_ |= step.is;
  step.result = inputs | (step.is & rules_.flowing);
  if ((step.is & known_.reads).any()) step.result |= traits_named_in(text);
  return step;
}

std::map<std::size_t, Place> Reader::matches() const {
  std::map<std::size_t, Place> places;
  for (const auto& [index, place] : matched_clauses_) {
    const Clause& clause = rules_.clauses[index];
    if (has_one_of_each(seen_, clause.near) && (seen_ & clause.without).none()) {
      keep_earliest(places, *clause.rule, place);
    }
  }
  return places;
}

Value Reader::string(Value value) {
  constexpr std::size_t kShortestOfInterest = 4;
  if (value.text.size() >= kShortestOfInterest) value.traits = observe("#string", value.text, value.traits).result;
  return value;
}

Value Reader::variable_from_environment(const std::string& name) {
  return {.text = among(name, "HOME USERPROFILE") ? "~" : "", .traits = observe("#variable", name, {}).result};
}

Value Reader::spelt(Value value, const Node& node) {
  if (value.exact) return value;
  if (value.text.empty()) {
    std::string& placeholder = placeholders_[&node];
    if (placeholder.empty()) placeholder.append(kPlaceholderStart).append(std::to_string(placeholders_.size())) += '_';
    value.text = placeholder;
  }
  if (value.traits.any() && value.text.starts_with(kPlaceholderStart) &&
      value.text.find('_', 1) == value.text.size() - 1) {
    named_[value.text].traits |= value.traits;
  }
  return value;
}

void Reader::append(Value& whole, const Value& part, const Node& node) {
  whole.traits |= part.traits;
  whole.exact = whole.exact && part.exact && whole.text.size() <= kMaxScriptBytes;
  if (whole.text.size() <= kMaxScriptBytes && budget_.charge(part.text.size())) whole.text += spelt(part, node).text;
}

Traits Reader::traits_named_in(std::string_view text) const {
  Traits traits;
  if (named_.empty()) return traits;
  const auto add = [&](std::string_view name) {
    if (const auto found = named_.find(name); found != named_.end()) traits |= found->second.traits;
  };
  for (const std::string_view word : split(text, kWordSeparators)) add(base_name(word));
  for (std::size_t at = text.find(kPlaceholderStart); at != text.npos; at = text.find(kPlaceholderStart, at + 1)) {
    add(text.substr(at, text.find('_', at + 1) + 1 - at));
  }
  return traits;
}

void Reader::save(std::string_view paths, const Value& content) {
  constexpr std::size_t kMaxPathsBytes = 4096;
  for (const std::string_view path : split(paths.substr(0, kMaxPathsBytes), "\n")) {
    const std::string_view name = base_name(path.substr(0, path.find('?')));
    if (name.empty() || name.starts_with('-') || name == "null" || !budget_.charge(content.text.size())) continue;
    note_growth(merge(named_[std::string(name)], {.text = content.text, .traits = content.traits}));
  }
}

void Reader::evaluate(Language language, const Value& code) {
  observe("#evaluate", code.text, code.traits);
  read_script(language, code);
}

void Reader::read_script(Language language, const Value& code) {
  if (!code.exact) note_unresolved();
  if (!code.text.empty()) walk(language, code.text, code.exact ? code.traits & known_.decoded : Traits());
}

void Reader::execute(Language language, const Value& path) {
  observe("#execute", path.text, path.traits | traits_named_in(path.text));
  const std::string name(base_name(path.text));
  if (language != Language::kOther) executed_[name] = language;
  const auto written = named_.find(name);
  if (written == named_.end() || written->second.text.empty()) return;
  const Value content = written->second;
  if (language == Language::kOther) language = language_of_file(name, content.text);
  read_script(language == Language::kOther ? Language::kBash : language, content);
}

}  // namespace glovebox::policy::reading
