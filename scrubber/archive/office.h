// The XML inside Office documents, where a change of style can fall in the middle of a secret.
#pragma once

#include <string>
#include <string_view>

namespace glovebox::scrubber {

bool is_xml_part(std::string_view member_name);

bool is_well_formed(std::string_view xml);

// The runs of text joined, with a line for each paragraph or cell. Entities stay as they are.
std::string text_of_runs(std::string_view xml);

// Whether two scrubbed texts differ in no more than the rules that their markers name.
bool same_but_for_rules(std::string_view one, std::string_view other);

}  // namespace glovebox::scrubber
