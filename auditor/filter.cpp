#include "auditor/filter.h"

#include <algorithm>

#include "auditor/reading.h"

namespace glovebox::auditor {
namespace {

struct ListField {
  std::string_view name;
  std::vector<std::string> Filter::* values;
  std::string_view tagged_name;  // set for free text
};

constexpr ListField kLists[] = {{"agents", &Filter::agents, ""},
                                {"ids", &Filter::ids, ""},
                                {"users", &Filter::users, "user_tags"},
                                {"statuses", &Filter::statuses, ""},
                                {"rules", &Filter::rules, ""},
                                {"labels", &Filter::labels, "label_tags"},
                                {"texts", &Filter::texts, "text_tags"},
                                {"fingerprints", &Filter::fingerprints, ""},
                                {"code_digests", &Filter::code_digests, ""},
                                {"auths", &Filter::auths, ""},
                                {"key_ids", &Filter::key_ids, ""},
                                {"topics", &Filter::topics, "topic_tags"},
                                {"partitions", &Filter::partitions, ""},
                                {"offsets", &Filter::offsets, ""},
                                {"granted", &Filter::granted, "granted_tags"},
                                {"trace_ids", &Filter::trace_ids, "trace_tags"},
                                {"workspaces", &Filter::workspaces, "workspace_tags"},
                                {"backends", &Filter::backends, ""},
                                {"hosts", &Filter::hosts, "host_tags"}};

std::string spell(const Filter& filter, const KeyRing* keys) {
  Json object = Json::object();
  for (const auto& [name, values, tagged_name] : kLists) {
    for (const std::string& value : filter.*values) {
      if (keys != nullptr && !tagged_name.empty()) {
        object[tagged_name].push_back(keys->tag(Purpose::kDigest, "selector\n" + value));
      } else {
        object[name].push_back(store::storable(value));
      }
    }
  }
  if (filter.severity) object["severity"] = name_of(*filter.severity);
  if (filter.since_us) object["since_us"] = *filter.since_us;
  if (filter.until_us) object["until_us"] = *filter.until_us;
  return object.dump();
}

}  // namespace

std::string to_json(const Filter& filter) { return spell(filter, nullptr); }

std::string to_tagged_json(const Filter& filter, const KeyRing& keys) { return spell(filter, &keys); }

std::string to_counted_json(Filter filter) {
  Json withheld = Json::object();
  for (const auto& [name, values, tagged_name] : kLists) {
    if (!tagged_name.empty() && !(filter.*values).empty()) withheld[name] = std::exchange(filter.*values, {}).size();
  }
  Json object = Json::parse(to_json(filter));
  if (!withheld.empty()) object["withheld"] = withheld;
  return object.dump();
}

Expected<Filter> filter_from_json(std::string_view json) {
  const Json object = Json::parse(json, nullptr, false);
  if (!object.is_object()) return fail("a filter must be a JSON object");
  Filter filter;
  for (const auto& [name, value] : object.items()) {
    const auto* const list = std::ranges::find(kLists, name, &ListField::name);
    const auto is_string = [](const Json& each) { return each.is_string(); };
    if (list != std::end(kLists)) {
      if (!value.is_array() || value.empty() || !std::all_of(value.begin(), value.end(), is_string)) {
        return fail("a filter's \"{}\" must be a list of one or more strings", name);
      }
      filter.*(list->values) = value.get<std::vector<std::string>>();
    } else if (name == "severity") {
      filter.severity = value.is_string() ? from_name<Severity>(value.get<std::string>()) : std::nullopt;
      if (!filter.severity) return fail("a filter's \"severity\" must be the name of a severity");
    } else if (name == "since_us" || name == "until_us") {
      if (!value.is_number_integer()) return fail("a filter's \"{}\" must be a whole number", name);
      (name == "since_us" ? filter.since_us : filter.until_us) = value.get<std::int64_t>();
    } else {
      return fail("a filter has no field \"{}\"", name);
    }
  }
  return filter;
}

}  // namespace glovebox::auditor
