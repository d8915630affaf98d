#include "scrubber/packs/packs.h"

#include <algorithm>
#include <array>

#include "scrubber/match/label.h"

namespace glovebox::scrubber {
namespace {

class Pack final : public Search {
 public:
  using Finder = void (*)(std::string_view, std::vector<Match>&);

  Pack(std::string_view name, const char* rule, Finder finder)
      : name_(name), label_(rule, Kind::kPersonal), finder_(finder) {}

  void search(std::string_view passage, std::vector<Find>& finds) const override {
    std::vector<Match> matches;
    finder_(passage, matches);
    for (Match& match : matches) finds.push_back({std::move(match), &label_});
  }

  [[nodiscard]] bool has_rule(std::string_view id) const override { return id == label_.id(); }
  [[nodiscard]] std::string_view name() const { return name_; }

 private:
  std::string_view name_;
  Label label_;
  Finder finder_;
};

const auto& packs() {
  static const std::array all = {Pack("cards", "card-number", find_cards), Pack("ibans", "iban", find_ibans),
                                 Pack("emails", "email-address", find_emails)};
  return all;
}

}  // namespace

const Search* pack_named(std::string_view name) {
  const auto* pack = std::ranges::find(packs(), name, &Pack::name);
  return pack == packs().end() ? nullptr : pack;
}

std::vector<std::string_view> pack_names() {
  std::vector<std::string_view> names(packs().size());
  std::ranges::transform(packs(), names.begin(), &Pack::name);
  return names;
}

bool is_pack_rule(std::string_view id) {
  return std::ranges::any_of(packs(), [&](const Pack& pack) { return pack.has_rule(id); });
}

}  // namespace glovebox::scrubber
