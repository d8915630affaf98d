#include "scrubber/archive/office.h"

#include <expat.h>

#include <memory>
#include <new>

#include "scrubber/characters.h"
#include "scrubber/match/matcher.h"

namespace glovebox::scrubber {
namespace {

// Of the tag whose inside is given, without its prefix.
std::string_view local_name(std::string_view tag) {
  if (tag.starts_with('/')) tag.remove_prefix(1);
  const std::string_view name = tag.substr(0, tag.find_first_of(" \t\r\n/"));
  return name.substr(name.find(':') + 1);
}

bool is_among(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

std::string without_rules(std::string_view text) {
  std::string out;
  for (std::size_t at = text.find(kMarkerStart); at != kNowhere; at = text.find(kMarkerStart)) {
    out += text.substr(0, at + kMarkerStart.size());
    text.remove_prefix(skip(text, at + kMarkerStart.size(), [](char c) { return is_word(c) || c == '-'; }));
  }
  return out.append(text);
}

}  // namespace

bool is_xml_part(std::string_view member_name) {
  return member_name.ends_with(".xml") || member_name.ends_with(".rels") || member_name.ends_with(".vml");
}

bool is_well_formed(std::string_view xml) {
  // With no handlers, Expat loads nothing from outside. It bounds the growth of entities by itself.
  const std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> parser(XML_ParserCreate(nullptr), XML_ParserFree);
  if (!parser) throw std::bad_alloc();
  constexpr std::size_t kLargestPiece = std::size_t{64} << 20;
  do {
    const std::string_view piece = xml.substr(0, kLargestPiece);
    xml.remove_prefix(piece.size());
    if (XML_Parse(parser.get(), piece.data(), static_cast<int>(piece.size()), xml.empty() ? 1 : 0) != XML_STATUS_OK) {
      return false;
    }
  } while (!xml.empty());
  return true;
}

std::string text_of_runs(std::string_view xml) {
  std::string text;
  for (std::size_t open = xml.find('<'); open != kNowhere;) {
    const std::size_t close = xml.find('>', open);
    if (close == kNowhere) break;
    const std::string_view tag = xml.substr(open + 1, close - open - 1);
    const std::string_view name = local_name(tag);
    open = xml.find('<', close);
    if (is_among(name, {"t", "delText", "instrText"})) {
      if (!tag.starts_with('/') && !tag.ends_with('/')) text += xml.substr(close + 1, open - close - 1);
    } else if (name == "tab") {
      text += '\t';
    } else if (is_among(name, {"p", "br", "cr", "si", "is", "rPh", "comment"}) && !text.empty() &&
               text.back() != '\n') {
      text += '\n';
    }
  }
  return text;
}

bool same_but_for_rules(std::string_view one, std::string_view other) {
  return without_rules(one) == without_rules(other);
}

}  // namespace glovebox::scrubber
