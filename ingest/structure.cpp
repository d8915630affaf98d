#include "ingest/structure.h"

#include <nlohmann/json.hpp>
#include <set>
#include <vector>

#include "core/text.h"
#include "ingest/parse.h"

namespace glovebox::ingest {
namespace {

// Goes on past every fault that it can, so as to find the ids to which an answer is owed.
class Scanner final : public nlohmann::json_sax<nlohmann::json> {
 public:
  explicit Scanner(std::string_view message) : message_(message) {}

  Structure found;

  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(number_integer_t /*value*/) override { return true; }
  bool number_unsigned(number_unsigned_t /*value*/) override { return true; }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool start_object(std::size_t /*size*/) override { return enter(); }
  bool start_array(std::size_t /*size*/) override { return enter(); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }

  bool string(string_t& value) override {
    if (depth_ == 1 && top_key_ == "id" && !found.id) found.id = value;
    if (depth_ == 1 && top_key_ == "agent_id" && !found.agent_id) found.agent_id = value;
    return true;
  }

  bool key(string_t& name) override {
    if (depth_ == 1) top_key_ = name;
    if (!found.fault && !keys_.back().insert(name).second)
      found.fault = fmt::format("the key \"{}\" is repeated", name);
    return true;
  }

  // The library's own message quotes a cut piece of the input, which could be part of a secret.
  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    if (!found.fault) found.fault = fmt::format("the message is not valid JSON: {}", describe(position, error.what()));
    return false;
  }

 private:
  [[nodiscard]] std::string describe(std::size_t position, std::string_view complaint) const {
    complaint = complaint.substr(0, complaint.find("; last read"));
    const auto says = [&](std::string_view words) { return complaint.find(words) != std::string_view::npos; };
    if (position > message_.size()) return "it ends too early";
    if (says("UTF-8")) return fmt::format("byte {} is not UTF-8", position);
    if (says("surrogate")) return fmt::format("the \\u escape near byte {} is half of a surrogate pair", position);
    if (says("control character")) return fmt::format("the control character at byte {} must be escaped", position);
    if (says("expected end of input")) return fmt::format("more follows the first value, near byte {}", position);
    return fmt::format("there is a syntax error near byte {}", position);
  }

  bool enter() {
    if (++depth_ <= kMaxNesting) {
      keys_.emplace_back();
    } else if (!found.fault) {
      found.fault = fmt::format("the message is nested deeper than the limit of {} levels", kMaxNesting);
    }
    return true;
  }

  bool leave() {
    if (depth_-- <= kMaxNesting) keys_.pop_back();
    return true;
  }

  std::string_view message_;
  std::size_t depth_ = 0;
  std::string top_key_;
  std::vector<std::set<std::string>> keys_;
};

}  // namespace

Structure scan_structure(std::string_view message) {
  Scanner scanner(message);
  nlohmann::json::sax_parse(message, &scanner);
  // The library takes a NUL for the end of the input, and would ignore what follows it.
  if (const std::size_t nul = message.find('\0'); nul != std::string_view::npos) {
    scanner.found.fault = fmt::format("the message is not valid JSON: byte {} is NUL; send it as UTF-8", nul + 1);
  }
  return std::move(scanner.found);
}

}  // namespace glovebox::ingest
