// Pieces that several pages have.
#pragma once

#include <initializer_list>

#include "gateway/console/html.h"

namespace glovebox::gateway::console {

// A member that may be missing, as after an erasure.
const Json& member(const Json& object, const char* name);

// A status or a severity, in its colour.
Html badge(const Json& word);
// An RFC 3339 time in UTC, to the second.
Html moment(const Json& time);
Html job_link(std::string_view path, const Json& agent_id, const Json& id);

// Each is empty if there is nothing to show.
Html card(std::string_view title, const Html& content);
Html table(std::initializer_list<std::string_view> headings, const Html& rows);
// Text with its redactions marked.
Html output(const Json& text);
// Numbered lines, each followed by the findings on it.
Html listing(const Json& code, const Json& findings);
Html other_findings(const Json& findings);
// Named members of an object.
Html facts(const Json& object, std::initializer_list<std::pair<const char*, const char*>> names);

}  // namespace glovebox::gateway::console
