#include "gateway/console/parts.h"

#include <algorithm>

namespace glovebox::gateway::console {
namespace {

Html marked(std::string_view text) {
  constexpr std::string_view kMarker = "[REDACTED:";
  Html html;
  for (std::size_t start = 0; (start = text.find(kMarker)) != std::string_view::npos;) {
    const std::size_t length = text.substr(start, 200).find(']');
    const std::size_t end = start + (length == std::string_view::npos ? kMarker.size() : length + 1);
    html += Html("{}<mark>{}</mark>", text.substr(0, start), text.substr(start, end - start));
    text.remove_prefix(end);
  }
  return html += Html("{}", text);
}

Html describe(const Json& finding) {
  return Html("{} <b>{}</b> {}", badge(finding.at("severity")), finding.at("rule"), member(finding, "explanation"));
}

Html value_of(const Json& value) {
  if (!value.is_structured()) return Html("{}", value);
  Html list;
  for (const auto& [name, each] : value.items()) {
    list += Html(R"(<span class="tag">{}{}</span> )", value.is_object() ? name + " = " : "", each);
  }
  return list;
}

}  // namespace

const Json& member(const Json& object, const char* name) {
  static const Json null;
  return object.contains(name) ? object.at(name) : null;
}

Html badge(const Json& word) {
  const Json shown = word.is_null() ? Json("unfinished") : word;
  return Html(R"(<span class="badge is-{}">{}</span>)", shown, shown);
}

Html moment(const Json& time) {
  if (!time.is_string()) return {};
  const auto text = time.get<std::string>();
  return Html(R"(<time datetime="{}">{} {}</time>)", text, text.substr(0, 10), text.substr(11, 8));
}

Html job_link(std::string_view path, const Json& agent_id, const Json& id) {
  return Html(R"(<a href="{}">{}</a>)", link(path, {{"agent", agent_id}, {"id", id}}), id);
}

Html card(std::string_view title, const Html& content) {
  return content.empty() ? Html() : Html(R"(<section class="card"><h2>{}</h2>{}</section>)", title, content);
}

Html table(std::initializer_list<std::string_view> headings, const Html& rows) {
  if (rows.empty()) return {};
  Html head;
  for (const std::string_view heading : headings) head += Html(R"(<th scope="col">{}</th>)", heading);
  return Html(R"(<div class="scroll"><table><thead><tr>{}</tr></thead><tbody>{}</tbody></table></div>)", head, rows);
}

Html output(const Json& text) {
  if (!text.is_string() || text.get_ref<const std::string&>().empty()) return {};
  return Html("<pre>\n{}</pre>", marked(text.get_ref<const std::string&>()));
}

Html listing(const Json& code, const Json& findings) {
  if (!code.is_string()) return {};
  Html lines;
  std::string_view rest = code.get_ref<const std::string&>();
  for (std::int64_t number = 1; !rest.empty(); ++number) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(rest.size(), line.size() + 1));
    Html notes;
    for (const Json& finding : findings) {
      if (finding.at("line") == number) notes += Html(R"(<p class="finding">{}</p>)", describe(finding));
    }
    lines += Html(R"(<li id="L{}" class="{}"><code>{}</code>{}</li>)", number, notes.empty() ? "" : "flagged",
                  marked(line), notes);
  }
  return Html(R"(<ol class="listing">{}</ol>)", lines);
}

Html other_findings(const Json& findings) {
  Html items;
  for (const Json& finding : findings) {
    if (!finding.at("line").is_null()) continue;
    const Json& secret = member(finding, "secret");
    items += Html(R"(<p class="finding">{} <code>{}</code>{}</p>)", describe(finding), member(finding, "evidence"),
                  secret.is_null() ? Html() : Html("({} in {})", secret.at("rule"), secret.at("where")));
  }
  return items;
}

Html facts(const Json& object, std::initializer_list<std::pair<const char*, const char*>> names) {
  Html items;
  for (const auto& [name, label] : names) {
    const Json& value = member(object, name);
    if (value.empty()) continue;
    items += Html("<dt>{}</dt><dd>{}</dd>", label,
                  std::string_view(name).ends_with("_at") ? moment(value) : value_of(value));
  }
  return Html("<dl>{}</dl>", items);
}

}  // namespace glovebox::gateway::console
