#include "tests/scrubber/samples.h"

#include <map>

#include "core/encoding.h"

namespace glovebox::scrubber {
namespace {

const std::string& alphabet(const std::string& name) {
  static const std::string upper = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
  static const std::string lower = "abcdefghijklmnopqrstuvwxyz";
  static const std::string digit = "0123456789";
  static const std::map<std::string, std::string> alphabets = {
      {"upper", upper},
      {"lower", lower},
      {"digit", digit},
      {"hex", digit + "abcdef"},
      {"HEX", digit + "ABCDEF"},
      {"lownum", lower + digit},
      {"base32", upper + "234567"},
      {"alnum", upper + lower + digit},
      {"base64", upper + lower + digit + "+/"},
      {"url64", upper + lower + digit + "-_"},
  };
  return alphabets.at(name);
}

std::string each_byte(std::string_view text, const char* format) {
  std::string out;
  for (const char c : text) out += fmt::format(fmt::runtime(format), static_cast<unsigned char>(c));
  return out;
}

std::string url_base64(std::string_view text) {
  return replaced(replaced(replaced(to_base64(text), "+", "-"), "/", "_"), "=", "");
}

}  // namespace

Sample Generator::sample(std::string_view pattern) {
  std::string text;
  while (!pattern.empty()) {
    if (pattern.front() != '{') {
      text += pattern.front();
      pattern.remove_prefix(1);
      continue;
    }
    const std::size_t colon = pattern.find(':');
    const std::string& letters = alphabet(std::string(pattern.substr(1, colon - 1)));
    for (int left = std::stoi(std::string(pattern.substr(colon + 1))); left > 0; --left) {
      text += letters[random_() % letters.size()];
    }
    pattern.remove_prefix(pattern.find('}') + 1);
  }
  const std::size_t open = text.find("<<");
  if (open == std::string::npos) return {"", text, ""};
  const std::size_t close = text.find(">>");
  return {text.substr(0, open), text.substr(open + 2, close - open - 2), text.substr(close + 2)};
}

std::string Generator::bytes(std::size_t count) {
  std::string out(count, '\0');
  for (char& c : out) c = static_cast<char>(random_());
  return out;
}

const std::vector<Encoding>& encodings() {
  using Text = std::string_view;
  static const std::vector<Encoding> all = {
      {"base64", to_base64},
      {"URL base64", url_base64},
      {"MIME base64", [](Text text) { return wrapped(to_base64(text), 76, "\r\n"); }},
      {"hex", to_hex},
      {"capital hex", [](Text text) { return each_byte(text, "{:02X}"); }},
      {"wrapped hex", [](Text text) { return wrapped(to_hex(text), 60); }},
      {"percent", [](Text text) { return each_byte(text, "%{:02x}"); }},
      {"capital percent", [](Text text) { return each_byte(text, "%{:02X}"); }},
      {"JSON", json_escaped},
      {"unicode escapes", [](Text text) { return each_byte(text, "\\u{:04x}"); }},
      {"byte escapes", [](Text text) { return each_byte(text, "\\x{:02x}"); }},
      {"octal escapes", [](Text text) { return each_byte(text, "\\{:03o}"); }},
  };
  return all;
}

std::string json_escaped(std::string_view text) {
  std::string out;
  for (const char c : text) {
    if (c == '\n') {
      out += "\\n";
    } else if (static_cast<unsigned char>(c) < 0x20) {
      out += fmt::format("\\u{:04x}", static_cast<int>(c));
    } else {
      if (c == '"' || c == '\\' || c == '/') out += '\\';
      out += c;
    }
  }
  return out;
}

std::string utf16(std::string_view ascii) {
  std::string out;
  for (const char c : ascii) out += {c, '\0'};
  return out;
}

std::string wrapped(std::string_view text, std::size_t width, std::string_view line_end) {
  std::string out;
  for (std::size_t at = 0; at < text.size(); at += width) out.append(text.substr(at, width)).append(line_end);
  return out;
}

std::string armoured(std::string_view label, std::string_view body) {
  return fmt::format("-----BEGIN {0}-----\n{1}-----END {0}-----", label, body);
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::string repeated(std::string_view text, std::size_t times) {
  std::string out;
  for (; times > 0; --times) out += text;
  return out;
}

const Scrubber& shared_scrubber() {
  static const Scrubber scrubber({.fingerprint = to_hex});
  return scrubber;
}

std::string scrub(std::string_view text) { return shared_scrubber().scrub(text).bytes(); }

std::string scrub_in_pieces(std::string_view text, const std::vector<std::size_t>& sizes, const Scrubber& scrubber) {
  Scrubber::Stream stream = scrubber.stream();
  std::string out;
  for (std::size_t turn = 0; !text.empty(); ++turn) {
    const std::string_view piece = text.substr(0, sizes[turn % sizes.size()]);
    out += stream.write(piece).bytes();
    text.remove_prefix(piece.size());
  }
  return out + stream.finish().bytes();
}

}  // namespace glovebox::scrubber
