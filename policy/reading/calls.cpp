// Functions and calls. A function is read where it is defined, with parameters that stand for all that any call passes.
#include <algorithm>

#include "policy/reading/decoding.h"
#include "policy/reading/program.h"

namespace glovebox::policy::reading {
namespace {

const Value kUnknown{};

bool is_function(const Node& node) { return among(node.type, "lambda arrow_function function_expression"); }

std::vector<const Node*> parameters_of(const Node& function) {
  if (!function["parameter"].missing()) return {&function["parameter"]};
  std::vector<const Node*> parameters;
  for (const Node& child : function["parameters"].children) {
    if (child.named && !child.type.ends_with("_separator") && !among(child.text, "self cls"))
      parameters.push_back(&child);
  }
  return parameters;
}

// Without its default, its type or its stars.
const Node& name_of(const Node& parameter) {
  const bool bare = among(parameter.type, "identifier object_pattern array_pattern") || parameter.missing();
  return bare ? parameter : name_of(parameter.first_named());
}

}  // namespace

const Value& Call::argument(std::size_t index) const { return index < arguments.size() ? arguments[index] : kUnknown; }

Value ProgramWalker::function(const Node& node) {
  Value self{.function = &node};
  if (const std::string name(node["name"].text); !name.empty()) {
    // Code above may have called it.
    reader_.note_growth(!variables_.contains(key_of(&node, "returned")) && reader_.was_called(name));
    if (node.type != "method_definition") store(name, self, true);
    store("." + name, self, false);
  }
  std::vector<std::pair<const Node*, Value>> bindings;
  for (const Node* parameter : parameters_of(node)) {
    Value value = variables_[key_of(parameter, "passed")];
    for (const Node& part : parameter->children) {
      if (part.field == "type") walk(part);
      if (part.field != "value" && part.field != "right") continue;
      const Value preset = walk(part);
      note_escape(preset);
      merge(value, preset);
    }
    bindings.emplace_back(&name_of(*parameter), reader_.spelt(std::move(value), *parameter));
  }
  walk(node["return_type"]);
  scopes_.push_back(&node);
  if (const Node& first = node["parameters"].first_named(); among(first.text, "self cls")) bind(first, {}, true);
  for (const auto& [name, value] : bindings) bind(*name, value, true);
  const Value last = walk(node["body"]);
  note_escape(last);
  const bool grew = merge(variables_[key_of(&node, "returned")], last);
  reader_.note_growth(grew && variables_.contains(key_of(&node, "called")));
  reader_.observe("#function", node["name"].text, variables_[key_of(&node, "returned")].traits);
  scopes_.pop_back();
  has_read_function_ = true;
  return self;
}

Value ProgramWalker::class_definition(const Node& node) {
  Traits inherited;
  for (const Node& child : node.children) {
    if (child.named && child.field != "name" && child.field != "body") inherited |= walk(child).traits;
  }
  const Traits outer = reader_.context;
  reader_.context |= reader_.observe("#class", node["superclasses"].text, inherited).is;
  walk(node["body"]);
  reader_.context = outer;
  const Value* constructor = find(language_ == Language::kPython ? ".__init__" : ".constructor");
  store(std::string(node["name"].text), {.function = constructor == nullptr ? nullptr : constructor->function}, true);
  return {};
}

Value ProgramWalker::return_statement(const Node& node) {
  const Value value = walk(node.first_named());
  note_escape(value);
  if (scopes_.empty()) return {};
  Value& returned = variables_[key_of(scopes_.back(), "returned")];
  // Another pass is only worth it if a caller was read before this.
  const bool grew = merge(returned, value);
  reader_.note_growth(grew && variables_.contains(key_of(scopes_.back(), "called")));
  return {};
}

Value ProgramWalker::call(const Node& node) {
  const Node& callee = node["function"].missing() ? node["constructor"] : node["function"];
  const Node& object = callee["object"];
  const Node& property = callee["attribute"].missing() ? callee["property"] : callee["attribute"];
  Call call{.node = node};
  if (property.missing()) {
    call.callee = callee.type == "import" ? Value{.name = "require"} : walk(callee);
    // An assignment that hides a built-in name may never have run.
    if (callee.type == "identifier" && !call.callee.is_path()) {
      reader_.note_call(plain_letters(callee.text));
      if (call.callee.name.empty() || call.callee.name.ends_with(')')) call.callee.name = plain_letters(callee.text);
    }
  } else {
    call.receiver = walk(object);
    call.callee = member(call.receiver, constant(plain_letters(property.text)));
  }
  std::vector<const Node*> callbacks;
  read_arguments(node["arguments"], call, callbacks);
  if (language_ == Language::kJavaScript && call.receiver.is_path() && among(property.text, "call apply bind")) {
    if (property.text == "bind") return call.receiver;
    call.callee = std::exchange(call.receiver, {});
    if (!call.arguments.empty()) call.arguments.erase(call.arguments.begin());
  }

  Value result = invoke(call);
  if (!property.missing()) taint(object, {.traits = result.traits});
  // What is handed to a call may be called with that call's result, or with its other arguments.
  Call later{.node = node,
             .arguments = {{.text = (call.receiver.text.empty() ? call.argument(1) : call.receiver).text,
                            .traits = result.traits},
                           {.traits = result.traits}}};
  const auto hand_over = [&](const Value& value) {
    note_escape(value);
    if (value.function != nullptr) enter(*value.function, later);
    if (!value.is_path() || !reader_.rules().by_subject.contains(value.name)) return;
    later.callee = value;
    result.traits |= invoke(later).traits;
  };
  for (const Value& value : call.arguments) hand_over(value);
  for (const auto& [keyword, value] : call.keywords) {
    if (keyword != "args") continue;
    later.arguments = value.items ? *value.items : std::vector{value};
  }
  for (const auto& [keyword, value] : call.keywords) hand_over(value);
  for (const Node* callback : callbacks) {
    walk(*callback);
    result.traits |= variables_[key_of(callback, "returned")].traits;
  }
  if (property.text == "pipe") reader_.save(call.argument(0).text, {.traits = result.traits});
  return result;
}

void ProgramWalker::read_arguments(const Node& list, Call& call, std::vector<const Node*>& callbacks) {
  if (list.missing()) return;
  if (!among(list.type, "argument_list arguments")) return call.arguments.push_back(walk(list));
  for (const Node& child : list.children) {
    if (!child.named) continue;
    if (is_function(child)) {
      // Read after the call, once it is known what the call passes to it.
      callbacks.push_back(&child);
      call.arguments.push_back({.function = &child});
    } else if (child.type == "keyword_argument") {
      Value value = reader_.spelt(walk(child["value"]), child);
      if (child["name"].text == "env") value.traits &= ~reader_.known().environment;
      call.keywords.emplace_back(child["name"].text, std::move(value));
    } else {
      call.arguments.push_back(reader_.spelt(walk(child), child));
    }
  }
}

Value ProgramWalker::invoke(const Call& call) {
  note_callee(call.callee);
  if (std::optional<Value> reflected = reflect(call)) return std::move(*reflected);

  Traits inputs = call.callee.traits | call.receiver.traits | traits_of(call.arguments);
  std::string text = call.receiver.is_path() ? "" : call.receiver.text;
  text.append(text.empty() ? "" : "\n").append(lines_of(call.arguments));
  for (const auto& [keyword, value] : call.keywords) {
    inputs |= value.traits;
    text.append("\n").append(keyword).append("=").append(value.text);
  }
  const Step step = reader_.observe(call.callee.name, text, inputs);
  const Traits printed_before = std::exchange(reader_.printed, {});
  act(call, step);
  const Traits printed = reader_.printed;
  reader_.printed |= printed_before;

  Value result = fold(reader_, call).value_or(Value());
  result.traits |= step.result | printed;
  if (call.callee.function != nullptr) merge(result, enter(*call.callee.function, call));
  if (result.name.empty() && !result.exact) result.name = call.callee.name + "()";
  return result;
}

// The calls that reach something by its name.
std::optional<Value> ProgramWalker::reflect(const Call& call) {
  const std::string& name = call.callee.name;
  const Value& first =
      call.arguments.empty() && !call.keywords.empty() ? call.keywords.front().second : call.argument(0);
  if (among(name, "require process.getBuiltinModule") || among(call.method(), "__import__ import_module") ||
      among(name, "module.require process.mainModule.require require.main.require")) {
    reader_.observe(name, first.text, first.traits);
    return import_module(first);
  }
  if (among(name, "getattr Reflect.get")) {
    Value value = member(first, call.argument(1));
    value.computed = value.computed || !call.argument(1).exact;
    return value;
  }
  if (call.method() == "__getattribute__") return member(call.receiver, first);
  if (among(name, "os.getenv os.environ.get os.environ.setdefault os.environ.pop")) {
    Value value = reader_.variable_from_environment(first.text);
    merge(value, call.argument(1));
    return value;
  }
  if (among(name, "globals().get sys.modules.get")) return member(call.receiver, first);
  if (among(name, "vars util.promisify functools.partial") && first.is_path() && call.arguments.size() == 1)
    return first;
  if (call.method() == "createRequire") return Value{.name = "require"};
  return std::nullopt;
}

void ProgramWalker::act(const Call& call, const Step& step) {
  const KnownTraits& known = reader_.known();
  if ((step.is & known.runs).any()) start_program(call);
  if ((step.is & known.loads).any()) reader_.execute(Language::kOther, call.argument(0));
  if ((step.is & known.evaluates).any() && !call.arguments.empty()) {
    reader_.read_script(language_, call.callee.name == "Function" ? call.arguments.back() : call.arguments.front());
  }
  if ((step.is & known.saves).none()) return;
  if (!call.receiver.is_path() && !call.receiver.text.empty()) {
    reader_.save(call.receiver.text, {.text = call.argument(0).text, .traits = step.result});
  } else if (call.method().find("File") != std::string_view::npos) {
    reader_.save(call.argument(0).text, {.text = call.argument(1).text, .traits = step.result});
  } else {
    reader_.save(lines_of(call.arguments), {.traits = step.result});
    for (const auto& [keyword, value] : call.keywords) reader_.save(value.text, {.traits = step.result});
  }
}

void ProgramWalker::start_program(const Call& call) {
  std::vector<Value> words;
  const auto add = [&](const Value& value) {
    if (value.items) words.insert(words.end(), value.items->begin(), value.items->end());
    if (!value.items && !value.record && value.function == nullptr && !value.name.starts_with("os.P_"))
      words.push_back(value);
  };
  for (const Value& value : call.arguments) add(value);
  for (const auto& [keyword, value] : call.keywords) {
    if (among(keyword, "args command cmd")) add(value);
  }
  if (words.empty()) return;
  // The exec family names the program twice.
  if (words.size() > 1 && base_name(words[0].text) == base_name(words[1].text)) words.erase(words.begin() + 1);
  if (words.size() == 1 || words.front().text.find(' ') != std::string::npos) {
    reader_.read_script(Language::kBash, words.front());
    if (words.size() == 1) return;
  }
  for (auto begin = words.begin(); begin != words.end();) {
    const auto end = std::find_if(begin, words.end(), [](const Value& word) { return word.text == ";"; });
    run_command(reader_, {begin, end}, {});
    begin = end == words.end() ? end : end + 1;
  }
}

Value ProgramWalker::enter(const Node& function, const Call& call) {
  const std::vector<const Node*> parameters = parameters_of(function);
  const bool already_read = variables_.contains(key_of(&function, "returned"));
  const auto pass = [&](const Node* parameter, const Value& value) {
    const bool grew = merge(variables_[key_of(parameter, "passed")], value);
    reader_.note_growth(grew && already_read);
  };
  for (std::size_t i = 0; i < call.arguments.size() && !parameters.empty(); ++i) {
    if (i < parameters.size() || parameters.back()->text.starts_with('*')) {
      pass(parameters[std::min(i, parameters.size() - 1)], call.arguments[i]);
    }
  }
  for (const auto& [keyword, value] : call.keywords) {
    for (const Node* parameter : parameters) {
      if (name_of(*parameter).text == keyword) pass(parameter, value);
    }
  }
  variables_.try_emplace(key_of(&function, "called"));
  return already_read ? variables_[key_of(&function, "returned")] : Value();
}

void ProgramWalker::note_callee(const Value& callee) {
  if (callee.computed) reader_.note_unresolved();
  if (callee.name.empty()) return;
  const std::size_t dot = callee.name.rfind('.');
  reader_.note_call(callee.is_path() || dot == std::string::npos ? callee.name : callee.name.substr(dot));
  if (dot != std::string::npos) return;
  for (const std::string& module : star_imports_)
    reader_.note_call(std::string(module).append(".").append(callee.name));
}

// A function that is passed or stored may be called where reading does not follow, so it counts as called here.
void ProgramWalker::note_escape(const Value& value) {
  if (value.is_path()) reader_.note_call(value.name);
}

}  // namespace glovebox::policy::reading
