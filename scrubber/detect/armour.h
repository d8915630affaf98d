// The BEGIN and END lines around a private key, in the PEM, OpenSSH, SSH2 and PGP styles.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "core/text.h"

namespace glovebox::scrubber {

inline constexpr std::string_view kArmourPhrase = "PRIVATE KEY";

struct Armour {
  ByteRange range;
  bool begins = false;
};

// The line of which the phrase at `phrase` is part, if it is one.
std::optional<Armour> armour_around(std::string_view text, std::size_t phrase);

// The first line whose phrase lies in `within`.
std::optional<Armour> first_armour(std::string_view text, ByteRange within);

}  // namespace glovebox::scrubber
