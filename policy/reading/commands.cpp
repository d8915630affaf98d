// What a command does with its words: which program it really starts, which code it hands to an interpreter, and what
// it prints.
#include <algorithm>

#include "policy/reading/decoding.h"
#include "policy/reading/reader.h"

namespace glovebox::policy::reading {
namespace {

using Words = std::span<const Value>;

constexpr std::string_view kWrappers =
    "sudo doas nohup env exec command builtin setsid time timeout nice ionice stdbuf busybox xargs torsocks "
    "proxychains start call";
constexpr std::string_view kOtherInterpreters = "perl ruby php lua powershell pwsh osascript tclsh wscript cscript";

// `/usr/bin/python3.11` and `Python.exe` are both `python` to the rules.
std::string program_of(std::string_view word) {
  std::string name = lower_ascii(base_name(word));
  if (name.ends_with(".exe")) name.resize(name.size() - 4);
  const std::string stem = name.substr(0, name.find_first_of("0123456789."));
  return among(stem, "python pythonw pypy pip perl php ruby lua mkfs nc") ? stem : name;
}

bool is_option(const Value& word) { return word.text.starts_with('-'); }

// Past a wrapper's own options, settings and numbers.
Words wrapped(Words words) {
  std::size_t at = 1;
  for (; at < words.size(); ++at) {
    const std::string& text = words[at].text;
    const bool is_own = is_option(words[at]) || text.find('=') != std::string::npos || to_integer(text.substr(0, 1)) ||
                        (text.size() == 2 && text.front() == '/') || text == "{}" || words[at - 1].text == "-u";
    if (!is_own) break;
  }
  return words.subspan(at);
}

Value joined(Words words) {
  Value line = constant(lines_of(words), traits_of(words));
  line.exact = std::ranges::all_of(words, &Value::exact);
  std::size_t at = 0;
  for (const Value& word : words) {
    at += word.text.size();
    if (at < line.text.size()) line.text[at++] = ' ';
  }
  return line;
}

bool introduces_code(Language language, const std::string& option) {
  if (language == Language::kBash || language == Language::kPython) {
    return !option.starts_with("--") && option.ends_with('c');
  }
  return among(lower_ascii(option), "-e -p -c -pe -ne -le --eval --print -command") ||
         (language == Language::kOther && option == "-r");
}

void interpret(Reader& reader, Language language, Words arguments, const Value& input) {
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Value& word = arguments[i];
    const bool has_next = i + 1 < arguments.size();
    if (word.text == "-" || word.text == "/dev/stdin" || (language == Language::kBash && word.text == "-s")) break;
    if (word.name == "<()") return reader.evaluate(language, word);
    if (!is_option(word)) return reader.execute(language, word);
    if (language == Language::kPython && word.text == "-m" && has_next)
      return reader.note_import(arguments[i + 1].text);
    if (introduces_code(language, word.text) && has_next) {
      // The words of a shell's script carry their own traits, so `sh -c "ls $downloaded"` runs no download.
      if (language == Language::kBash) return reader.read_script(language, arguments[i + 1]);
      return reader.evaluate(language, arguments[i + 1]);
    }
  }
  if (!input.text.empty() || input.traits.any()) reader.evaluate(language, input);
}

// Commands that take another command, or a script, among their arguments.
void follow(Reader& reader, const std::string& program, Words arguments, const Value& input) {
  const Language language = language_of_interpreter(program);
  if (language != Language::kOther || among(program, kOtherInterpreters)) {
    interpret(reader, language, arguments, input);
  } else if (among(program, "source .")) {
    interpret(reader, Language::kBash, arguments, input);
  } else if (program == "eval") {
    reader.evaluate(Language::kBash, joined(arguments));
  } else if (among(program, "trap watch") && !arguments.empty()) {
    reader.read_script(Language::kBash, program == "trap" ? arguments.front() : joined(arguments));
  } else if (among(program, "cmd su runuser script flock find")) {
    const auto option = std::ranges::find_if(
        arguments, [](const Value& word) { return among(word.text, "/c /C /k -c -qc -exec -execdir"); });
    if (option != arguments.end()) reader.read_script(Language::kBash, joined(Words(option + 1, arguments.end())));
  }
}

Value echoed(Reader& reader, const std::string& program, Words arguments) {
  bool escapes = program == "printf";
  while (!arguments.empty() && among(arguments.front().text, "-n -e -ne -en %s %s\\n %b")) {
    escapes = escapes || arguments.front().text.find('e') != std::string::npos;
    arguments = arguments.subspan(1);
  }
  Value output = joined(arguments);
  if (!escapes) return output;
  Unescaped string = unescape(output.text);
  output.text = std::move(string.text);
  if (string.disguised) output.traits |= reader.known().decoded;
  return output;
}

Value printed(Reader& reader, const std::string& program, Words arguments, const Value& input, const Step& step) {
  if (among(program, "echo printf")) return echoed(reader, program, arguments);
  if (program == "tee" || (program == "cat" && arguments.empty())) return input;
  if (program == "which" && arguments.size() == 1) return arguments.front();
  if (!input.exact || (step.is & reader.known().decoded).none()) return {};
  if (program == "rev") return constant({input.text.rbegin(), input.text.rend()});
  std::string_view encoding = program;
  if (program == "xxd") encoding = "hex";
  if (program == "openssl") encoding = "base64";
  if (among(program, "gunzip zcat")) encoding = "gzip";
  std::optional<std::string> text = decode(encoding, input.text);
  return text ? reader.string(constant(std::move(*text))) : Value();
}

}  // namespace

Language language_of_interpreter(std::string_view command) {
  const std::string program = program_of(command);
  if (among(program, "sh bash dash zsh ksh ash csh tcsh")) return Language::kBash;
  if (among(program, "python pythonw pypy py")) return Language::kPython;
  return among(program, "node nodejs") ? Language::kJavaScript : Language::kOther;
}

Language language_of_file(std::string_view path, std::string_view content) {
  const std::string_view name = base_name(path);
  const std::string extension = lower_ascii(name.substr(std::min(name.rfind('.'), name.size())));
  if (among(extension, ".py .pyw")) return Language::kPython;
  if (among(extension, ".sh .bash")) return Language::kBash;
  if (among(extension, ".js .mjs .cjs")) return Language::kJavaScript;
  if (!content.starts_with("#!")) return Language::kOther;
  const std::string_view start = content.substr(2, 256);
  for (const std::string_view word : split(start.substr(0, start.find('\n')), " \t\r")) {
    if (const Language language = language_of_interpreter(word); language != Language::kOther) return language;
  }
  return Language::kOther;
}

Value run_command(Reader& reader, Words words, const Value& input) {
  while (!words.empty() && among(program_of(words.front().text), kWrappers) && !wrapped(words).empty()) {
    reader.note_call(base_name(words.front().text));
    if (words.front().text == "command" && words[1].text == "-v") return words.back();
    words = wrapped(words);
  }
  if (words.empty()) return {};
  const Value& first = words.front();
  const std::string program = program_of(first.text);
  const Words arguments = words.subspan(1);
  if (first.exact) {
    reader.note_call(base_name(first.text));
  } else {
    reader.note_unresolved();
  }
  // A bare name is looked up on the path, and so is not a file that the job wrote.
  if (!first.exact || first.traits.any() || first.text.find_first_of("/\\.") != std::string::npos) {
    reader.execute(Language::kOther, first);
  }

  const Step step =
      reader.observe("$" + program, program + "\n" + lines_of(arguments), traits_of(arguments) | input.traits);
  if ((step.is & reader.known().saves).any()) {
    reader.save(lines_of(arguments), {.text = program == "tee" ? input.text : "", .traits = step.result});
  }
  follow(reader, program, arguments, input);
  Value output = printed(reader, program, arguments, input, step);
  output.traits |= step.result;
  reader.printed |= output.traits;
  return output;
}

}  // namespace glovebox::policy::reading
