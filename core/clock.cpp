#include "core/clock.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>

namespace glovebox {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

// In `shape`, 0 stands for any digit and ? for anything.
bool has_shape(std::string_view text, std::string_view shape) {
  return std::ranges::equal(
      text, shape, [](char c, char wanted) { return wanted == '?' || (wanted == '0' ? is_digit(c) : c == wanted); });
}

int number_at(std::string_view text, std::size_t start, std::size_t digits) {
  int value = 0;
  for (const char c : text.substr(start, digits)) value = value * 10 + (c - '0');
  return value;
}

std::optional<std::chrono::minutes> parse_offset(std::string_view text) {
  if (text == "Z" || text == "z") return std::chrono::minutes(0);
  if (!has_shape(text, "+00:00") && !has_shape(text, "-00:00")) return std::nullopt;
  if (number_at(text, 1, 2) > 23 || number_at(text, 4, 2) > 59) return std::nullopt;
  return std::chrono::minutes(number_at(text, 1, 2) * 60 + number_at(text, 4, 2)) * (text[0] == '-' ? -1 : 1);
}

}  // namespace

std::int64_t now_us() {
  using namespace std::chrono;
  return duration_cast<microseconds>(system_clock::now().time_since_epoch()).count();
}

std::string rfc3339(std::int64_t time_us) {
  using namespace std::chrono;
  const sys_time<microseconds> time{microseconds(time_us)};
  const year_month_day date(floor<days>(time));
  const hh_mm_ss clock(time - floor<days>(time));
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:06}Z", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()), clock.hours().count(),
                     clock.minutes().count(), clock.seconds().count(), clock.subseconds().count());
}

std::optional<std::int64_t> parse_rfc3339(std::string_view text) {
  using namespace std::chrono;
  constexpr std::string_view kShape = "0000-00-00?00:00:00";
  if (!has_shape(text.substr(0, kShape.size()), kShape) || text.find_first_of("Tt ") != 10) return std::nullopt;
  const year_month_day date = year(number_at(text, 0, 4)) / number_at(text, 5, 2) / number_at(text, 8, 2);
  const hours hour(number_at(text, 11, 2));
  const minutes minute(number_at(text, 14, 2));
  const seconds second(number_at(text, 17, 2));
  if (!date.ok() || date.year() < 1970y || hour > 23h || minute > 59min || second > 60s) return std::nullopt;

  text.remove_prefix(kShape.size());
  std::string fraction;
  if (text.size() > 1 && text[0] == '.' && is_digit(text[1])) {
    for (text.remove_prefix(1); !text.empty() && is_digit(text[0]); text.remove_prefix(1)) fraction += text[0];
  }
  fraction.resize(6, '0');
  const auto offset = parse_offset(text);
  if (!offset) return std::nullopt;
  const auto time = sys_days(date) + hour + minute + second + microseconds(number_at(fraction, 0, 6)) - *offset;
  return time < sys_days(10000y / 1 / 1) ? std::optional(time.time_since_epoch().count()) : std::nullopt;
}

}  // namespace glovebox
