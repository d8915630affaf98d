#include "policy/reading/program.h"

#include <algorithm>
#include <unordered_map>

#include "policy/reading/decoding.h"

namespace glovebox::policy::reading {
namespace {

Value integer(std::int64_t number, Traits traits) {
  return {.text = std::to_string(number), .exact = true, .number = true, .traits = traits};
}

Value calculate(const Value& left, std::string_view sign, const Value& right) {
  const Traits traits = left.traits | right.traits;
  const std::optional<std::int64_t> a = to_integer(left.text);
  const std::optional<std::int64_t> b = to_integer(right.text);
  if (a && b && sign == "+") return integer(*a + *b, traits);
  if (a && b && sign == "-") return integer(*a - *b, traits);
  if (a && b && sign == "^") return integer(*a ^ *b, traits);
  return {.traits = traits};
}

}  // namespace

void walk_program(Reader& reader, Language language, const Node& root) { ProgramWalker(reader, language).walk(root); }

ProgramWalker::ProgramWalker(Reader& reader, Language language)
    : reader_(reader), language_(language), variables_(reader.variables(language)) {}

Value ProgramWalker::walk(const Node& node) {
  using Handler = Value (ProgramWalker::*)(const Node&);
  static const std::unordered_map<std::string_view, Handler> handlers = [] {
    std::unordered_map<std::string_view, Handler> table;
    const auto add = [&](std::string_view types, Handler handler) {
      for (const std::string_view type : split(types, " ")) table.emplace(type, handler);
    };
    add("module program block statement_block class_body if_statement try_statement comparison_operator",
        &ProgramWalker::statements);
    add("string template_string", &ProgramWalker::string_literal);
    add("concatenated_string", &ProgramWalker::joined_strings);
    add("integer number", &ProgramWalker::number);
    add("list tuple set array expression_list", &ProgramWalker::list);
    add("dictionary object", &ProgramWalker::record);
    add("binary_operator binary_expression", &ProgramWalker::operators);
    add("list_comprehension set_comprehension dictionary_comprehension generator_expression",
        &ProgramWalker::comprehension);
    add("for_statement for_in_statement for_in_clause", &ProgramWalker::for_each);
    add("while_statement do_statement", &ProgramWalker::loop);
    add("exec_statement", &ProgramWalker::exec_statement);
    add("identifier shorthand_property_identifier", &ProgramWalker::identifier);
    add("attribute member_expression", &ProgramWalker::attribute);
    add("subscript subscript_expression", &ProgramWalker::subscript);
    add("assignment assignment_expression augmented_assignment augmented_assignment_expression variable_declarator "
        "named_expression",
        &ProgramWalker::assignment);
    add("as_pattern", &ProgramWalker::alias);
    add("import_statement import_from_statement export_statement", &ProgramWalker::import_statement);
    add("function_definition lambda function_declaration function_expression arrow_function method_definition "
        "generator_function generator_function_declaration",
        &ProgramWalker::function);
    add("class_definition class_declaration", &ProgramWalker::class_definition);
    add("return_statement yield yield_expression", &ProgramWalker::return_statement);
    add("call call_expression new_expression", &ProgramWalker::call);
    return table;
  }();
  const auto handler = handlers.find(node.type);
  return reader_.visit(
      node, [&] { return handler == handlers.end() ? any_of_children(node) : (this->*handler->second)(node); });
}

Value ProgramWalker::any_of_children(const Node& node) {
  std::optional<Value> value;
  for (const Node& child : node.children) {
    if (!child.named) continue;
    Value next = walk(child);
    if (!value || node.type == "sequence_expression") {
      value = std::move(next);
      continue;
    }
    if (node.type.ends_with("_expression") || node.type == "boolean_operator") note_escape(next);
    merge(*value, next);
  }
  if (!value || among(node.type, "unary_operator unary_expression not_operator")) return {};
  return std::move(*value);
}

Value ProgramWalker::statements(const Node& node) {
  for (const Node& child : node.children) {
    // A string that stands alone documents the code, as a comment does.
    const bool documents = child.type == "expression_statement" && child.children.size() == 1 &&
                           child.first_named().type == "string" && !child.contains("interpolation");
    if (child.named && !documents) walk(child);
  }
  return {};
}

Value ProgramWalker::string_literal(const Node& node) {
  const bool raw = language_ == Language::kPython && !node.children.empty() &&
                   node.children.front().text.find_first_of("rR") != std::string_view::npos;
  Value whole = constant("");
  std::string pending;
  const auto flush = [&] {
    const Unescaped piece = raw ? Unescaped{pending} : unescape(pending);
    whole.text += piece.text;
    if (piece.disguised) whole.traits |= reader_.known().decoded;
    pending.clear();
  };
  for (const Node& child : node.children) {
    if (among(child.type, "string_content string_fragment escape_sequence")) {
      pending += child.text;
    } else if (among(child.type, "interpolation template_substitution")) {
      flush();
      reader_.append(whole, walk(child.first_named()), child);
      for (const Node& part : child.children) {
        if (part.type == "format_specifier") walk(part);
      }
      if (whole.exact) whole.traits |= reader_.known().assembled;
    }
  }
  flush();
  return reader_.string(std::move(whole));
}

Value ProgramWalker::joined_strings(const Node& node) {
  Value whole = constant("", reader_.known().assembled);
  for (const Node& child : node.children) reader_.append(whole, walk(child), child);
  return reader_.string(std::move(whole));
}

Value ProgramWalker::number(const Node& node) {
  const std::optional<std::int64_t> value = to_integer(node.text);
  return value ? integer(*value, {}) : Value{.number = true};
}

Value ProgramWalker::list(const Node& node) {
  std::vector<Value> items;
  for (const Node& child : node.children) {
    if (!child.named) continue;
    items.push_back(reader_.spelt(walk(child), child));
    note_escape(items.back());
  }
  return list_of(std::move(items));
}

Value ProgramWalker::record(const Node& node) {
  Value whole{.record = true};
  for (const Node& child : node.children) {
    if (!child.named) continue;
    const Node& key = child["key"];
    if (key.type != "property_identifier") whole.traits |= walk(key).traits;
    const Value value = walk(child.type == "pair" ? child["value"] : child);
    note_escape(value);
    if (value.function != nullptr && !key.missing()) store("." + std::string(key.text), value, false);
    // The environment that a child process gets is not part of what it prints.
    const Traits kept =
        key.text == "env" && language_ == Language::kJavaScript ? ~reader_.known().environment : ~Traits();
    merge(whole, {.text = value.text, .computed = value.computed, .traits = value.traits & kept});
  }
  return whole;
}

Value ProgramWalker::operators(const Node& node) {
  std::optional<Value> value;
  std::string_view sign;
  for (const Node& child : node.children) {
    if (!child.named) {
      sign = child.text;
    } else if (value) {
      apply(*value, sign, walk(child), child);
    } else {
      value = reader_.spelt(walk(child), child);
    }
  }
  return value ? reader_.string(std::move(*value)) : Value();
}

void ProgramWalker::apply(Value& left, std::string_view sign, const Value& right, const Node& node) {
  if (among(sign, "|| && ??")) {
    note_escape(right);
    merge(left, right);
  } else if (sign == "+" && left.items && right.items && left.items->size() + right.items->size() < 256) {
    std::vector<Value> items = *left.items;
    items.insert(items.end(), right.items->begin(), right.items->end());
    left = list_of(std::move(items));
  } else if (sign == "%" && !left.number && left.text.find('%') != std::string::npos) {
    left = formatted(reader_, left, '%', {.node = node, .arguments = right.items ? *right.items : std::vector{right}});
  } else if (left.number || (sign != "+" && (sign != "/" || right.number))) {
    left = calculate(left, sign, right);
    if (sign == "^") left.traits = reader_.observe("#xor", "", left.traits).result;
  } else {
    if (sign == "/") left.text += '/';
    reader_.append(left, right, node);
    left.name.clear();
    left.items.reset();
    if (left.exact) left.traits |= reader_.known().assembled;
  }
}

Value ProgramWalker::comprehension(const Node& node) {
  constexpr std::size_t kMaxUnrolled = 4096;
  const Node& body = node["body"];
  Value source;
  const Node* target = nullptr;
  for (const Node& child : node.children) {
    if (!child.named || &child == &body) continue;
    Value value = walk(child);
    if (child.type != "for_in_clause") continue;
    source = std::move(value);
    target = &child["left"];
  }
  // Item by item only where that can spell hidden text.
  if (unrolling_ || !source.items || source.items->size() > kMaxUnrolled || !body.text.starts_with("chr(")) {
    const Value item = walk(body);
    return {.text = item.text, .computed = item.computed, .traits = item.traits};
  }
  unrolling_ = true;
  std::vector<Value> items;
  for (const Value& item : *source.items) {
    bind(*target, item, true);
    items.push_back(walk(body));
  }
  unrolling_ = false;
  return list_of(std::move(items));
}

Value ProgramWalker::for_each(const Node& node) {
  const Node& target = node["left"];
  const Node& collection = node["right"];
  if (collection.missing()) return loop(node);
  Value source = walk(collection);
  bind(target, {.text = source.text, .computed = source.computed, .traits = source.traits}, true);
  for (const Node& child : node.children) {
    if (child.named && &child != &target && &child != &collection) walk(child);
  }
  return source;
}

Value ProgramWalker::loop(const Node& node) {
  const std::string_view condition = node["condition"].text;
  const Traits outer = reader_.context;
  if (among(condition, "True 1 (True) (true) (1) ;") && !node.contains("break_statement") &&
      !node.contains("return_statement")) {
    reader_.context |= reader_.known().endless;
  }
  statements(node);
  reader_.context = outer;
  return {};
}

Value ProgramWalker::exec_statement(const Node& node) {
  return invoke({.node = node, .callee = {.name = "exec"}, .arguments = {walk(node["code"])}});
}

}  // namespace glovebox::policy::reading
