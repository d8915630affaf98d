// Personal data, which is redacted only where the operator asks. Each search is linear and stays within a line.
#pragma once

#include <string_view>
#include <vector>

#include "scrubber/sources.h"

namespace glovebox::scrubber {

// Each adds its matches in `text`. Their secrets are spelled in one way, so that layout does not change a fingerprint.
void find_cards(std::string_view text, std::vector<Match>& matches);
void find_ibans(std::string_view text, std::vector<Match>& matches);
void find_emails(std::string_view text, std::vector<Match>& matches);

// Null if there is no such pack. A pack lasts as long as the process.
const Search* pack_named(std::string_view name);
std::vector<std::string_view> pack_names();
bool is_pack_rule(std::string_view id);

}  // namespace glovebox::scrubber
