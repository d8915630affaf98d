// The library calls that only build, pass on or decode text.
#include <algorithm>
#include <array>

#include "policy/reading/decoding.h"
#include "policy/reading/program.h"

namespace glovebox::policy::reading {
namespace {

// A file or a request stands for its path or its address.
constexpr std::string_view kGiveFirstArgument =
    "str String open Request URL expanduser expandvars abspath realpath normpath normalize quote dedent compile "
    "createWriteStream createReadStream openSync which list tuple sorted glob iglob walk fsencode";
constexpr std::string_view kGiveReceiver =
    "encode decode strip lstrip rstrip trim toString expanduser resolve absolute as_posix open";

constexpr std::array<std::pair<std::string_view, std::string_view>, 5> kDecoders = {{
    {"base64", "b64decode urlsafe_b64decode standard_b64decode decodebytes decodestring a2b_base64 atob"},
    {"base32", "b32decode"},
    {"hex", "unhexlify fromhex a2b_hex b16decode"},
    {"zlib", "decompress inflateSync inflateRawSync gunzipSync unzipSync"},
    {"url", "unquote unescape decodeURIComponent decodeURI"},
}};

Value text_of(const Value& value) { return {.text = value.text, .exact = value.exact, .items = value.items}; }

Value joined(Reader& reader, std::span<const Value> parts, std::string_view separator, const Node& node) {
  Value whole = constant("");
  for (const Value& part : parts) {
    if (&part != parts.data()) reader.append(whole, constant(std::string(separator)), node);
    reader.append(whole, part, node);
  }
  if (whole.exact && separator.empty()) whole.traits |= reader.known().assembled;
  return reader.string(std::move(whole));
}

Value characters(Reader& reader, std::span<const Value> codes) {
  Value whole = constant("", reader.known().decoded);
  for (const Value& code : codes) {
    const std::optional<std::int64_t> number = to_integer(code.text);
    if (!number || !code.exact) return {.traits = whole.traits};
    append_character(whole.text, *number);
  }
  return reader.string(std::move(whole));
}

std::optional<Value> decoded(Reader& reader, const Call& call) {
  const std::string_view method = call.method();
  const Value* source = &call.argument(0);
  std::string encoding;
  for (const auto& [name, methods] : kDecoders) {
    if (among(method, methods)) encoding = name;
  }
  if (among(call.callee.name, "codecs.decode codecs.encode Buffer.from Buffer")) {
    encoding = lower_ascii(call.argument(1).text);
    if (call.callee.name == "codecs.encode" && !encoding.starts_with("rot")) return Value();
  } else if (method == "decode") {
    source = &call.receiver;
    encoding = lower_ascii(call.argument(0).text);
  }
  if (encoding.empty() || encoding.starts_with("utf") || among(encoding, "ascii latin1 latin-1 binary"))
    return std::nullopt;
  // A helper's parameter has a line for each literal that it is given.
  Value whole{.exact = source->exact, .traits = reader.known().decoded};
  for (const std::string_view part : split(source->text, source->exact || encoding == "zlib" ? "" : "\n")) {
    const std::optional<std::string> text = part.starts_with("_U0") ? std::nullopt : decode(encoding, part);
    if (!text || whole.text.size() > kMaxScriptBytes) return Value();
    whole.text.append(whole.text.empty() ? "" : "\n").append(*text);
  }
  // Percent escapes are everyday, and hide nothing from a reader.
  if (encoding == "url") whole.traits.reset();
  return reader.string(std::move(whole));
}

Value replaced(Reader& reader, const Call& call) {
  const std::string& old = call.argument(0).text;
  if (!call.argument(0).exact || old.empty()) return {};
  Value whole{.exact = call.receiver.exact, .traits = reader.known().assembled};
  std::string_view rest = call.receiver.text;
  for (std::size_t at = rest.find(old); at != std::string_view::npos; at = rest.find(old)) {
    whole.text += rest.substr(0, at);
    reader.append(whole, call.argument(1), call.node);
    rest.remove_prefix(at + old.size());
  }
  whole.text += rest;
  return reader.string(std::move(whole));
}

// The pieces of a short text. Those of a long one are data, and stay unknown.
Value pieces(const Value& whole, std::string_view separator) {
  constexpr std::size_t kMaxBytes = 4096;
  if (whole.text.empty() || whole.text.size() > kMaxBytes || separator.size() > 1) return {};
  std::vector<Value> items;
  if (separator.empty()) {
    for (const char c : whole.text) items.push_back({.text = {c}, .exact = whole.exact});
  } else {
    for (const std::string_view part : split(whole.text, separator))
      items.push_back(
          {.text = std::string(part), .exact = whole.exact, .traits = whole.exact ? whole.traits : Traits()});
  }
  return list_of(std::move(items));
}

Value reversed(Reader& reader, const Value& value) {
  const Value list = value.items ? value : pieces(value, "");
  if (!list.items) return {};
  Value result = list_of({list.items->rbegin(), list.items->rend()});
  result.traits |= reader.known().decoded;
  return result;
}

std::optional<Value> fold_sequence(Reader& reader, const Call& call) {
  const std::string& name = call.callee.name;
  const std::string_view method = call.method();
  const Value& first = call.argument(0);
  if (among(name, "chr String.fromCharCode String.fromCodePoint bytes bytearray Buffer.from")) {
    if (first.items) return characters(reader, *first.items);
    return among(name, "bytes bytearray Buffer.from") ? text_of(first) : characters(reader, call.arguments);
  }
  if (name == "map" && first.name == "chr" && call.argument(1).items) {
    return list_of({characters(reader, *call.argument(1).items)});
  }
  if (name == "reversed") return reversed(reader, first);
  if (method == "reverse") return reversed(reader, call.receiver);
  if (name == "shlex.split") return text_of(first);
  if (method == "split") return call.arguments.empty() ? pieces(call.receiver, " ") : pieces(call.receiver, first.text);
  if (method == "join" && call.receiver.items) {
    return joined(reader, *call.receiver.items, call.arguments.empty() ? "," : first.text, call.node);
  }
  if (method == "join" && call.receiver.exact && first.items)
    return joined(reader, *first.items, call.receiver.text, call.node);
  return std::nullopt;
}

}  // namespace

Value formatted(Reader& reader, const Value& pattern, char opening, const Call& call) {
  Value whole{.exact = pattern.exact, .traits = pattern.traits | traits_of(call.arguments)};
  std::string_view rest = pattern.text;
  std::size_t next = 0;
  for (std::size_t at = rest.find(opening); at != std::string_view::npos; at = rest.find(opening)) {
    const std::size_t end = rest.find_first_of(opening == '%' ? "%sdrfxci" : "}", at + 1);
    if (end == std::string_view::npos) break;
    const std::string_view field = rest.substr(at + 1, end - at - 1);
    const auto keyword = std::ranges::find(call.keywords, field, [](const auto& pair) { return pair.first; });
    const std::optional<std::int64_t> index = opening == '%' ? std::nullopt : to_integer(field);
    whole.text += rest.substr(0, at);
    if (rest[end] == '%') {
      whole.text += '%';
    } else if (keyword != call.keywords.end()) {
      reader.append(whole, keyword->second, call.node);
    } else {
      const Value& value = call.argument(index ? static_cast<std::size_t>(*index) : next++);
      reader.append(whole, rest[end] == 'c' && value.number ? characters(reader, {&value, 1}) : value, call.node);
    }
    rest.remove_prefix(end + 1);
  }
  whole.text += rest;
  if (whole.exact) whole.traits |= reader.known().assembled;
  return reader.string(std::move(whole));
}

std::optional<Value> fold(Reader& reader, const Call& call) {
  const std::string& name = call.callee.name;
  const std::string_view method = call.method();
  if (std::optional<Value> value = decoded(reader, call)) return value;
  if (std::optional<Value> value = fold_sequence(reader, call)) return value;
  if (among(name, "pathlib.Path.home Path.home os.homedir")) return Value{.text = "~"};
  if (among(name, "os.path.join path.join path.resolve posixpath.join") || among(method, "Path PosixPath PurePath")) {
    return joined(reader, call.arguments, "/", call.node);
  }
  if (among(method, "joinpath concat") && !call.receiver.text.empty() && !call.receiver.is_path()) {
    std::vector<Value> parts = {call.receiver};
    parts.insert(parts.end(), call.arguments.begin(), call.arguments.end());
    return joined(reader, parts, method == "concat" ? "" : "/", call.node);
  }
  if (!call.receiver.text.empty() && !call.receiver.is_path()) {
    if (method == "format") return formatted(reader, call.receiver, '{', call);
    if (among(method, "replace replaceAll")) return replaced(reader, call);
    if (among(method, "lower toLowerCase"))
      return Value{.text = lower_ascii(call.receiver.text), .exact = call.receiver.exact};
    if (among(method, kGiveReceiver)) return text_of(call.receiver);
    return std::nullopt;
  }
  if (!among(method, kGiveFirstArgument)) return std::nullopt;
  Value value = text_of(call.argument(0));
  value.exact = value.exact && !among(method, "open glob iglob walk");
  return value;
}

}  // namespace glovebox::policy::reading
