#include "store/cursor.h"

#include <algorithm>

namespace glovebox::store {
namespace {

constexpr std::size_t kPageBytes = 2 << 20;
constexpr std::size_t kMostPageRows = 512;

}  // namespace

Cursor::Cursor(Transaction& transaction, std::string name, const std::string& sql, Format format)
    : transaction_(transaction), name_(std::move(name)), format_(format) {
  transaction_.script(
      fmt::format("DECLARE {} {}NO SCROLL CURSOR FOR {}", name_, format == Format::kBinary ? "BINARY " : "", sql));
}

const Row* Cursor::peek() {
  if (next_ >= page_.size() && !ended_) {
    page_ = transaction_.script(fmt::format("FETCH {} FROM {}", page_rows_, name_), format_);
    next_ = 0;
    ended_ = page_.size() < page_rows_;
    page_rows_ = std::clamp(page_rows_ * kPageBytes / (page_.text_bytes() + 1), std::size_t{1},
                            std::min(2 * page_rows_, kMostPageRows));
  }
  return next_ < page_.size() ? &page_[next_] : nullptr;
}

}  // namespace glovebox::store
