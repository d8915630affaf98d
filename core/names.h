// The public names of enumerations. To name an enumeration, define `names_of` beside it, with its names in order.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>

namespace glovebox {

template <typename Enum>
inline constexpr auto kNames = names_of(Enum{});

template <typename... Names>
constexpr auto names(Names... each) {
  return std::array<std::string_view, sizeof...(Names)>{each...};
}

template <typename Enum>
constexpr std::string_view name_of(Enum value) {
  return kNames<Enum>.at(static_cast<std::size_t>(value));
}

template <typename Enum>
constexpr std::optional<Enum> from_name(std::string_view name) {
  for (std::size_t i = 0; i < kNames<Enum>.size(); ++i) {
    if (kNames<Enum>[i] == name) return static_cast<Enum>(i);
  }
  return std::nullopt;
}

}  // namespace glovebox
