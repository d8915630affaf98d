#include "store/table.h"

#include <array>
#include <limits>
#include <utility>

#include "store/big_endian.h"

namespace glovebox::store {
namespace {

constexpr std::int64_t kServerEpochUs = 946'684'800'000'000;  // 2000-01-01
constexpr std::int64_t kNullLength = -1;
constexpr std::string_view kJsonbVersion = "\1";

Type type_named(std::string_view name) {
  constexpr std::array<std::pair<std::string_view, Type>, 7> kTypes = {{{"boolean", Type::kBoolean},
                                                                        {"bytea", Type::kBytea},
                                                                        {"bigint", Type::kBigint},
                                                                        {"integer", Type::kInteger},
                                                                        {"text", Type::kText},
                                                                        {"timestamptz", Type::kTimestamptz},
                                                                        {"jsonb", Type::kJsonb}}};
  for (const auto& [known, type] : kTypes) {
    if (known == name) return type;
  }
  throw Failure(fmt::format("a column of type {} cannot be written", name));
}

template <std::size_t kBytes>
bool put_fixed(std::string& out, std::int64_t number) {
  append_big_endian<4>(out, kBytes);
  append_big_endian<kBytes>(out, number);
  return true;
}

bool put_number(std::string& out, Type type, std::int64_t number) {
  if (type == Type::kInteger) return std::in_range<std::int32_t>(number) && put_fixed<4>(out, number);
  if (type == Type::kTimestamptz) {
    // The least number would be read as `-infinity`.
    return number > std::numeric_limits<std::int64_t>::min() + kServerEpochUs &&
           put_fixed<8>(out, number - kServerEpochUs);
  }
  return type == Type::kBigint && put_fixed<8>(out, number);
}

bool put_bytes(std::string& out, Type type, std::string_view bytes) {
  if (type != Type::kBytea && type != Type::kText && type != Type::kJsonb) return false;
  const std::string_view prefix = type == Type::kJsonb ? kJsonbVersion : "";
  const std::size_t size = prefix.size() + bytes.size();
  if (!std::in_range<std::int32_t>(size)) return false;
  append_big_endian<4>(out, static_cast<std::int64_t>(size));
  out.append(prefix).append(bytes);
  return true;
}

}  // namespace

Column::Column(std::string_view column_name, std::string_view type_name)
    : name(column_name), type(type_named(type_name)) {}

std::string Table::column_list() const {
  std::string list;
  for (const Column& column : columns) list += fmt::format("{}\"{}\"", list.empty() ? "" : ", ", column.name);
  return list;
}

bool BinaryRows::put(Type type, const Cell& cell) {
  if (const auto* view = std::get_if<std::string_view>(&cell)) return put_bytes(bytes_, type, *view);
  if (const auto* number = std::get_if<std::int64_t>(&cell)) return put_number(bytes_, type, *number);
  if (const auto* text = std::get_if<std::string>(&cell)) return put_bytes(bytes_, type, *text);
  if (const auto* truth = std::get_if<bool>(&cell))
    return type == Type::kBoolean && put_fixed<1>(bytes_, *truth ? 1 : 0);
  append_big_endian<4>(bytes_, kNullLength);
  return true;
}

std::size_t BinaryRows::begin_row(std::initializer_list<Cell> cells, std::initializer_list<Cell> more) {
  const std::size_t start = bytes_.size();
  append_big_endian<2>(bytes_, std::ssize(table_->columns));
  std::size_t index = 0;
  for (const auto& list : {cells, more}) {
    for (const Cell& cell : list) {
      const Column& column = table_->columns.at(index++);
      if (put(column.type, cell)) continue;
      bytes_.resize(start);
      throw Misfit(fmt::format("a value does not fit {}.{}", table_->name, column.name));
    }
  }
  return start;
}

void BinaryRows::add(std::initializer_list<Cell> cells, std::initializer_list<Cell> more) {
  if (cells.size() + more.size() != table_->columns.size()) {
    throw Misfit(fmt::format("a row does not fit {}", table_->name));
  }
  starts_.push_back(begin_row(cells, more));
}

void BinaryRows::add_like(const BinaryRows& model, std::initializer_list<Cell> leading) {
  for (std::size_t i = 0; i < model.size(); ++i) {
    const std::size_t end = i + 1 < model.size() ? model.starts_[i + 1] : model.bytes_.size();
    const std::string_view row = model.bytes().substr(model.starts_[i], end - model.starts_[i]);
    const std::size_t start = begin_row(leading, {});
    bytes_ += row.substr(bytes_.size() - start);
    starts_.push_back(start);
  }
}

void BinaryRows::clear() {
  bytes_.clear();
  starts_.clear();
}

const Column* BinaryRows::difference(std::size_t index, const Row& stored) const {
  std::string_view rest = bytes().substr(starts_.at(index) + 2);
  int position = 0;
  for (const Column& column : table_->columns) {
    const std::int64_t size = read_big_endian(rest.substr(0, 4));
    const std::string_view expected = rest.substr(4, size == kNullLength ? 0 : size);
    rest.remove_prefix(4 + expected.size());
    // The same bytes would read otherwise in a column of another type.
    if (stored.type(position) != column.type || stored.text(position) != expected ||
        (expected.empty() && stored.is_null(position) != (size == kNullLength))) {
      return &column;
    }
    ++position;
  }
  return nullptr;
}

}  // namespace glovebox::store
