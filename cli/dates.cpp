#include "cli/dates.h"

#include <re2/re2.h>

#include <algorithm>
#include <chrono>
#include <optional>

#include "core/clock.h"
#include "core/names.h"
#include "core/text.h"

namespace glovebox::cli {
namespace {

using namespace std::chrono;
using Time = sys_time<microseconds>;

constexpr auto kMonths = names("january", "february", "march", "april", "may", "june", "july", "august", "september",
                               "october", "november", "december");
constexpr auto kWeekdays = names("sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday");
constexpr int kFirstYear = 1900;

struct Span {
  Time begin;
  Time end;
};

template <typename... Groups>
bool match(const std::string& text, const std::string& pattern, Groups&... groups) {
  return RE2::FullMatch(text, pattern, &groups...);
}

int number(const std::string& digits) { return digits.empty() ? 0 : std::stoi(digits); }

// The place of the name that `word` spells or shortens.
template <std::size_t kCount>
std::optional<unsigned> place_of(const std::array<std::string_view, kCount>& all, std::string_view word) {
  const auto found = std::ranges::find_if(all, [&](std::string_view name) { return name.starts_with(word); });
  if (word.size() < 3 || found == all.end()) return std::nullopt;
  return static_cast<unsigned>(found - all.begin());
}

Span whole_days(sys_days first, int count = 1) { return {first, first + days(count)}; }

Span whole_months(year_month first, int count = 1) {
  return {sys_days(first / 1), sys_days((first + months(count)) / 1)};
}

Expected<Span> calendar_day(int y, unsigned m, unsigned d) {
  const year_month_day date{year(y), month(m), day(d)};
  if (!date.ok()) return fail("there is no such day");
  return whole_days(date);
}

Time months_before(Time now, int count) {
  const year_month_day today(floor<days>(now));
  const year_month then = today.year() / today.month() - months(count);
  return sys_days(then / std::min(today.day(), (then / last).day())) + (now - floor<days>(now));
}

// Nothing, if the text is not a count and a unit.
std::optional<Expected<Time>> read_age(const std::string& text, Time now) {
  std::string digits;
  std::string unit;
  if (!match(text, R"((?:last |past |-)?(\d{1,6}|an? ) ?([a-z]+)(?: ago)?)", digits, unit)) return std::nullopt;
  const int count = digits.starts_with('a') ? 1 : number(digits);
  if (unit == "m") return fail("`m` could be minutes or months; write `min` or `mo`");
  if (match(unit, "s|secs?|seconds?")) return now - seconds(count);
  if (match(unit, "mins?|minutes?")) return now - minutes(count);
  if (match(unit, "h|hrs?|hours?")) return now - hours(count);
  if (match(unit, "d|days?")) return now - days(count);
  if (match(unit, "w|wks?|weeks?")) return now - weeks(count);
  constexpr int kMostMonths = 12'000;
  if (match(unit, "mos?|months?")) return months_before(now, std::min(count, kMostMonths));
  if (match(unit, "y|yrs?|years?")) return months_before(now, std::min(12 * count, kMostMonths));
  return std::nullopt;
}

std::optional<Span> read_named(const std::string& text, sys_days today) {
  if (text == "today") return whole_days(today);
  if (text == "yesterday") return whole_days(today - days(1));
  if (text == "tomorrow") return whole_days(today + days(1));
  std::string which;
  std::string word;
  if (!match(text, "(last |this |)([a-z]+)", which, word)) return std::nullopt;
  const int back = which == "last " ? 1 : 0;
  if (const auto wanted = place_of(kWeekdays, word); wanted && which != "this ") {
    const sys_days latest = today - days(back);
    return whole_days(latest - (weekday(latest) - weekday(*wanted)));
  }
  if (which.empty()) return std::nullopt;
  const year_month_day date(today);
  if (word == "week") return whole_days(today - (weekday(today) - Monday) - weeks(back), 7);
  if (word == "month") return whole_months(date.year() / date.month() - months(back));
  if (word == "year") return whole_months((date.year() - years(back)) / January, 12);
  return std::nullopt;
}

Expected<Span> read_date(const std::string& text, sys_days today) {
  if (const auto named = read_named(text, today)) return *named;
  int y = 0;
  unsigned m = 0;
  unsigned d = 0;
  std::string word;
  if (match(text, R"((\d{4})[-/.](\d\d?)[-/.](\d\d?))", y, m, d) || match(text, R"((\d{4})(\d\d)(\d\d))", y, m, d)) {
    return calendar_day(y, m, d);
  }
  if (match(text, R"((\d\d?)[-/.](\d\d?)[-/.](\d{4}))", d, m, y)) {
    if (d <= 12 && m <= 12 && d != m) return fail("the day and the month could be either way round; write YYYY-MM-DD");
    return calendar_day(y, std::min(d, m), std::max(d, m));
  }
  if (match(text, R"((\d\d?)(?:st|nd|rd|th)?[- ]([a-z]+)\.?[- ](\d{4}))", d, word, y) ||
      match(text, R"((?:([a-z]+)\.?) (\d\d?)(?:st|nd|rd|th)? (\d{4}))", word, d, y)) {
    if (const auto place = place_of(kMonths, word)) return calendar_day(y, *place + 1, d);
  }
  if (match(text, R"(([a-z]+)\.? (\d{4}))", word, y)) {
    if (const auto place = place_of(kMonths, word)) return whole_months(year(y) / month(*place + 1));
  }
  if (match(text, R"((\d{4})[-/](\d\d))", y, m) && month(m).ok()) return whole_months(year(y) / month(m));
  if (match(text, R"(((?:19|20)\d\d))", y)) return whole_months(year(y) / January, 12);
  return fail("write a date such as 2026-12-01, 2026-12-01 14:30 +01:00, 1 Dec 2026, yesterday, last week or 7d");
}

// Takes a zone off the end of the text, and gives its offset from UTC.
Expected<minutes> take_zone(std::string& text) {
  std::string rest;
  std::string sign;
  std::string hh;
  std::string mm;
  // Only after a time or a space is `-01` an offset, and not the end of a date.
  if (match(text, R"((.*?)(?: ?utc| ?gmt| )([-+])(\d\d?):?(\d\d)?)", rest, sign, hh, mm) ||
      match(text, R"((.*:\d\d(?:\.\d+)?)([-+])(\d\d):?(\d\d)?)", rest, sign, hh, mm)) {
    if (number(hh) > 14 || number(mm) > 59) return fail("there is no such offset from UTC");
    text = rest;
    return (hours(number(hh)) + minutes(number(mm))) * (sign == "-" ? -1 : 1);
  }
  if (match(text, R"((.*[\d ])(?:z|utc|gmt))", rest)) {
    text = trim(rest);
  } else if (match(text, R"(.*\d(?: ?[ap]m)? (?:[a-z]{1,4}t|[a-z]+/[a-z_/]+))") &&
             !match(text, R"(.*\d (?:oct|sept))")) {
    return fail("a zone's name can stand for several offsets; write one, as in +01:00, or UTC");
  }
  return minutes(0);
}

// Takes a time of day off the end of the text, if it has one.
Expected<std::optional<microseconds>> take_time(std::string& text) {
  std::string rest;
  std::string hh;
  std::string mm;
  std::string ss;
  std::string fraction;
  std::string half;
  if (!match(text, R"((|.*? |.*\dt)(?:at )?(\d\d?)(?::(\d\d)(?::(\d\d)(?:\.(\d+))?)?)? ?(am|pm)?)", rest, hh, mm, ss,
             fraction, half) ||
      (mm.empty() && half.empty())) {
    return std::nullopt;
  }
  int hour = number(hh);
  if ((half.empty() ? hour > 23 : hour < 1 || hour > 12) || number(mm) > 59 || number(ss) > 59) {
    return fail("there is no such time of day");
  }
  if (!half.empty()) hour = hour % 12 + (half == "pm" ? 12 : 0);
  fraction.resize(6, '0');
  text = rest.empty() ? "today" : rest.substr(0, rest.size() - 1);
  return hours(hour) + minutes(number(mm)) + seconds(number(ss)) + microseconds(number(fraction));
}

Expected<Span> read_period(std::string text, Time now) {
  if (text == "now") return Span{now, now};
  if (const auto age = read_age(text, now)) return age->map([](Time then) { return Span{then, then}; });
  const auto offset = take_zone(text);
  if (!offset) return pass_on(offset);
  const auto time = take_time(text);
  if (!time) return pass_on(time);
  auto span = read_date(text, floor<days>(now + *offset));
  if (!span) return span;
  if (*time) {
    if (span->end - span->begin != days(1)) return fail("a time of day needs a single day");
    span->end = span->begin += **time;
  }
  return Span{span->begin - *offset, span->end - *offset};
}

std::string tidied(std::string_view text) {
  std::string tidy = lower_ascii(text);
  RE2::GlobalReplace(&tidy, R"([\s,]+)", " ");
  return std::string(trim(tidy));
}

Expected<Period> in_range(Span span) {
  if (span.begin < sys_days(year(kFirstYear) / 1 / 1) || span.end > sys_days(year(9999) / 12 / 31)) {
    return fail("it must lie between the years {} and 9999", kFirstYear);
  }
  return Period{span.begin.time_since_epoch().count(), span.end.time_since_epoch().count()};
}

}  // namespace

Expected<Period> parse_period(std::string_view text, std::int64_t now_us) {
  return read_period(tidied(text), Time(microseconds(now_us))).and_then(in_range);
}

Expected<std::int64_t> parse_age(std::string_view text, std::int64_t now_us) {
  const auto age = read_age(tidied(text), Time(microseconds(now_us)));
  if (!age) return fail("write an age such as 90d, 12 weeks or 2 years");
  return age->and_then([](Time then) { return in_range({then, then}); }).map([](Period at) { return at.begin_us; });
}

std::string spell_time(std::int64_t time_us) { return rfc3339(time_us).substr(0, 19).replace(10, 1, " ") + " UTC"; }

}  // namespace glovebox::cli
