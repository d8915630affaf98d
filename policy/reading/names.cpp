// Variables, members and imports: how a name in the code comes to stand for `os.system`.
#include <algorithm>
#include <cstdint>

#include "policy/reading/decoding.h"
#include "policy/reading/program.h"

namespace glovebox::policy::reading {
namespace {

constexpr std::size_t kMaxNameBytes = 200;
constexpr std::string_view kGlobalObjects = "builtins __builtins__ __builtin__ globalThis global window";

bool is_member(const Node& node) {
  return among(node.type, "attribute member_expression subscript subscript_expression");
}
const Node& object_of(const Node& node) { return node["object"].missing() ? node["value"] : node["object"]; }
const Node& property_of(const Node& node) { return node["attribute"].missing() ? node["property"] : node["attribute"]; }

// Some part of a value, or one of its items.
Value part_of(const Value& whole) {
  return {.text = whole.exact ? "" : whole.text, .computed = whole.computed, .traits = whole.traits};
}

}  // namespace

std::string ProgramWalker::key_of(const Node* scope, std::string_view name) {
  std::string key(name);
  if (scope != nullptr) key.append(" ").append(std::to_string(reinterpret_cast<std::uintptr_t>(scope)));
  return key;
}

Value* ProgramWalker::find(const std::string& name) {
  for (std::size_t i = name.starts_with('.') ? 0 : scopes_.size();; --i) {
    const auto found = variables_.find(key_of(i == 0 ? nullptr : scopes_[i - 1], name));
    if (found != variables_.end()) return &found->second;
    if (i == 0) return nullptr;
  }
}

void ProgramWalker::store(const std::string& name, Value value, bool declares) {
  Value* variable = declares ? nullptr : find(name);
  if (variable == nullptr) {
    variable = &variables_[key_of(scopes_.empty() || name.starts_with('.') ? nullptr : scopes_.back(), name)];
  }
  reader_.note_growth((value.traits & ~variable->traits).any() ||
                      (value.is_path() && variable->name.empty() && has_read_function_));
  // Which assignment ran last is not known, so the earlier one is not forgotten.
  value.traits |= variable->traits;
  if (variable->is_path() && variable->name != value.name) {
    note_escape(*variable);
    if (!value.is_path()) value.name = variable->name;
    value.computed = value.computed || (value.name != variable->name && variable->name.find('.') == std::string::npos);
  }
  *variable = std::move(value);
}

Value ProgramWalker::named(std::string name, Traits traits) {
  if (name.size() > kMaxNameBytes) name.erase(0, name.rfind('.') == std::string::npos ? 0 : name.rfind('.'));
  if (name == "sys.executable") return constant("python");
  if (name == "process.execPath") return constant("node");
  traits = reader_.observe("@" + name, "", traits).result;
  return {.name = std::move(name), .traits = traits};
}

Value ProgramWalker::look_up(const std::string& name) {
  if (const Value* variable = find(name)) return *variable;
  // In a script built from parts, a placeholder reads as a name.
  if (name.starts_with("_U0")) return {.text = name, .traits = reader_.traits_named_in(name)};
  for (const std::string& module : star_imports_) {
    const std::string full = std::string(module).append(".").append(name);
    if (reader_.rules().by_subject.contains(full) || reader_.rules().by_subject.contains("@" + full))
      return named(full, {});
  }
  return named(name, {});
}

Value ProgramWalker::identifier(const Node& node) {
  const std::string name = plain_letters(node.text);
  if (name.starts_with('_') || name.size() > 8 ||
      static_cast<unsigned char>(node.text.empty() ? 0 : node.text.back()) >= 0x80 || name != node.text) {
    reader_.observe("#identifier", node.text, {});
  }
  return look_up(name);
}

Value ProgramWalker::member(const Value& object, const Value& key) {
  const std::string& name = key.text;
  if (among(object.name, "os.environ os.environb process.env")) {
    if (!key.exact) return {.traits = key.traits};
    if (!among(name, "get items values keys copy setdefault pop")) return reader_.variable_from_environment(name);
  }
  if (among(object.name, "sys.modules require.cache")) return import_module(key);
  if (!key.exact) {
    reader_.observe("#member", object.name, key.traits);
    Value unknown = part_of(object);
    unknown.computed = unknown.computed || (object.is_path() && !among(object.name, "sys.argv process.argv")) ||
                       among(object.name, "globals() locals() vars()");
    return unknown;
  }
  if (key.traits.any()) reader_.observe("#member", name, key.traits);
  if (among(object.name, kGlobalObjects) || name == "__builtins__") return named(name, object.traits);
  if (among(object.name, "globals() locals() vars()")) return look_up(name);
  if (object.is_path() && among(name, "__dict__ __call__ default")) return object;
  // Modules hold the modules that they import: `shutil.os` is `os`.
  if (object.is_path() && among(name, "os _os sys _sys subprocess builtins")) {
    return import_module(constant(name.substr(name.starts_with('_') ? 1 : 0)));
  }

  Value value = named(std::string(object.name).append(".").append(name), object.traits);
  value.computed = object.computed;
  if (value.exact || object.is_path()) return value;
  value.text = part_of(object).text;
  if (const Value* field = find("." + name)) {
    const Traits traits = value.traits;
    if (field->function == nullptr) value = *field;
    value.function = field->function;
    value.traits |= traits;
    value.exact = false;
    if (value.name.empty()) value.name = "." + name;
  }
  return value;
}

Value ProgramWalker::attribute(const Node& node) {
  return member(walk(node["object"]), constant(plain_letters(property_of(node).text)));
}

Value ProgramWalker::subscript(const Node& node) {
  const Node& container = object_of(node);
  const Value object = walk(container);
  Value key;
  for (const Node& child : node.children) {
    if (!child.named || &child == &container) continue;
    key = walk(child);
    if (child.type != "slice") continue;
    if (child.text != "::-1") return {.computed = object.computed, .traits = object.traits};
    const Traits traits = object.traits | reader_.known().decoded;
    return object.exact ? reader_.string(constant({object.text.rbegin(), object.text.rend()}, traits))
                        : Value{.traits = traits};
  }
  if (!key.number) return member(object, key);
  const auto index = static_cast<std::size_t>(to_integer(key.text).value_or(INT32_MAX));
  if (object.items && index < object.items->size()) return (*object.items)[index];
  if (object.exact && index < object.text.size()) return constant(object.text.substr(index, 1), object.traits);
  reader_.observe("#index", object.name, object.traits);
  return part_of(object);
}

Value ProgramWalker::assignment(const Node& node) {
  const Node& target = node["left"].missing() ? node["name"] : node["left"];
  const Node& source = node["right"].missing() ? node["value"] : node["right"];
  walk(node["type"]);
  Value value = reader_.spelt(walk(source), node);
  if (node.type.starts_with("augmented")) {
    const std::string_view sign = node["operator"].text;
    Value whole = reader_.spelt(walk(target), target);
    apply(whole, sign.substr(0, sign.size() - 1), value, source);
    value = reader_.string(std::move(whole));
  }
  bind(target, value, node.type == "variable_declarator");
  return value;
}

Value ProgramWalker::alias(const Node& node) {
  Value value = reader_.spelt(walk(node.first_named()), node);
  // What follows `except` is a class, and the name is bound to something else.
  bind(node["alias"].first_named(), value.is_path() ? Value() : value, false);
  return value;
}

void ProgramWalker::bind(const Node& target, const Value& value, bool declares) {
  if (target.type == "identifier") return store(plain_letters(target.text), value, declares);
  if (is_member(target)) {
    note_escape(value);
    taint(target, value);
    const Node& property = property_of(target);
    if (property.missing()) {
      walk(target);
    } else {
      walk(object_of(target));
      store("." + std::string(property.text), value, false);
    }
    return;
  }
  std::size_t index = 0;
  for (const Node& child : target.children) {
    if (!child.named) continue;
    if (child.type == "shorthand_property_identifier_pattern") {
      store(std::string(child.text), member(value, constant(std::string(child.text))), declares);
    } else if (child.type == "pair_pattern") {
      const Node& key = child["key"];
      bind(child["value"],
           member(value, key.type == "property_identifier" ? constant(std::string(key.text)) : walk(key)), declares);
    } else if (child.field == "right") {
      walk(child);
    } else if (child.type == "object_assignment_pattern") {
      bind(child, value, declares);
    } else {
      bind(child, value.items && index < value.items->size() ? (*value.items)[index] : part_of(value), declares);
    }
    ++index;
  }
}

// Putting something into a container, or into an object, taints the whole of it.
void ProgramWalker::taint(const Node& target, const Value& value) {
  if (value.traits.none()) return;
  const Node* root = &target;
  while (is_member(*root) && !among(object_of(*root).text, "self this")) root = &object_of(*root);
  Value* variable = find(is_member(*root) ? "." + std::string(property_of(*root).text) : std::string(root->text));
  if (variable == nullptr || variable->is_path()) return;
  reader_.note_growth((value.traits & ~variable->traits).any());
  variable->traits |= value.traits;
}

Value ProgramWalker::import_module(const Value& name) {
  const Traits traits = name.traits | reader_.traits_named_in(name.text);
  std::string module = name.text.substr(name.text.starts_with("node:") ? 5 : 0);
  const Step step = reader_.observe("#import", module, traits);
  if (!name.exact) {
    reader_.note_unresolved();
    return {.computed = true};
  }
  reader_.note_import(module);
  if (among(module, "posix nt")) module = "os";
  if (among(module, "fs/promises fs-extra graceful-fs")) module = "fs";
  return named(std::move(module), step.result & ~traits);
}

Value ProgramWalker::import_statement(const Node& node) {
  if (language_ == Language::kJavaScript) {
    if (node["source"].missing()) return statements(node);
    import_bindings(node, import_module(walk(node["source"])));
    return {};
  }
  const Node& from = node["module_name"];
  const Value module = from.missing() ? Value() : import_module(constant(plain_letters(from.text)));
  for (const Node& child : node.children) {
    if (child.type == "wildcard_import" && star_imports_.size() < 64) star_imports_.push_back(module.name);
    if (child.field != "name") continue;
    const bool renamed = child.type == "aliased_import";
    const std::string name = plain_letters((renamed ? child["name"] : child).text);
    const std::string first = name.substr(0, name.find('.'));
    Value value = from.missing() ? import_module(constant(name)) : member(module, constant(name));
    if (!renamed && first != name) value.name = first;
    store(renamed ? plain_letters(child["alias"].text) : first, std::move(value), false);
  }
  return {};
}

void ProgramWalker::import_bindings(const Node& node, const Value& module) {
  for (const Node& child : node.children) {
    if (child.type == "identifier") {
      store(std::string(child.text), module, true);
    } else if (child.type == "import_specifier") {
      const Node& local = child["alias"].missing() ? child["name"] : child["alias"];
      store(std::string(local.text), member(module, constant(std::string(child["name"].text))), true);
    } else {
      import_bindings(child, module);
    }
  }
}

}  // namespace glovebox::policy::reading
