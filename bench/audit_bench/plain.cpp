#include "plain.h"

#include <endian.h>

namespace glovebox::bench {
namespace {

template <typename Number>
std::string_view bytes_of(const Number& number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

void append_word(std::string& array, std::size_t word) { array += bytes_of(htobe32(static_cast<std::uint32_t>(word))); }

void append_element(std::string& array, std::string_view bytes) {
  append_word(array, bytes.size());
  array += bytes;
}

}  // namespace

PlainBatch::PlainBatch(std::span<const auditor::Record> records, std::span<const RequestKey> keys) {
  using store::Type;
  constexpr std::array kTypes = {Type::kBigint, Type::kText, Type::kText, Type::kBytea};
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    // One dimension, no NULL, the type, the length and the first index.
    for (const std::size_t word : {1UL, 0UL, static_cast<std::size_t>(kTypes[i]), records.size(), 1UL}) {
      append_word(arrays[i], word);
    }
  }
  for (std::size_t i = 0; i < records.size(); ++i) {
    std::string data = records[i].hash + records[i].body;
    for (const auto& [name, payload] : records[i].payloads) data += name + payload.salt + payload.content;
    append_element(arrays[0], bytes_of(htobe64(records[i].seq)));
    append_element(arrays[1], keys[i].agent_id);
    append_element(arrays[2], keys[i].id);
    append_element(arrays[3], data);
    data_bytes += std::ssize(data);
  }
}

Plain::Plain(const std::string& url) : connection_(PQconnectdb(url.c_str()), PQfinish) {
  run(R"(
      SET synchronous_commit = on;
      CREATE TABLE plain (seq bigint PRIMARY KEY, recorded_at timestamptz NOT NULL, agent_id text COLLATE "C" NOT NULL,
                          request_id text COLLATE "C" NOT NULL, data bytea NOT NULL);
      CREATE INDEX ON plain (recorded_at);
      CREATE INDEX ON plain (agent_id, request_id))");
  require(PQprepare(connection_.get(), "insert", R"(
      INSERT INTO plain SELECT unnest($1::bigint[]), clock_timestamp(), unnest($2::text[]), unnest($3::text[]),
                               unnest($4::bytea[]))",
                    0, nullptr),
          PGRES_COMMAND_OK);
}

Plain::Answer Plain::require(PGresult* result, ExecStatusType status) const {
  Answer answer(result, PQclear);
  if (PQresultStatus(result) != status) throw Failure(PQerrorMessage(connection_.get()));
  return answer;
}

void Plain::run(const std::string& sql) { require(PQexec(connection_.get(), sql.c_str()), PGRES_COMMAND_OK); }

void Plain::insert(const PlainBatch& batch) {
  std::array<const char*, 4> values{};
  std::array<int, 4> lengths{};
  constexpr std::array<int, 4> kBinary = {1, 1, 1, 1};
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = batch.arrays[i].data();
    lengths[i] = static_cast<int>(batch.arrays[i].size());
  }
  require(PQexecPrepared(connection_.get(), "insert", 4, values.data(), lengths.data(), kBinary.data(), 0),
          PGRES_COMMAND_OK);
}

std::int64_t Plain::copy_audit_tables() {
  PGconn* const connection = connection_.get();
  const Answer tables =
      require(PQexec(connection, "SELECT tablename FROM pg_tables WHERE schemaname = 'audit'"), PGRES_TUPLES_OK);
  std::int64_t total = 0;
  for (int i = 0; i < PQntuples(tables.get()); ++i) {
    const std::string sql = fmt::format("COPY audit.{} TO STDOUT", PQgetvalue(tables.get(), i, 0));
    require(PQexec(connection, sql.c_str()), PGRES_COPY_OUT);
    char* row = nullptr;
    for (int size = 0; (size = PQgetCopyData(connection, &row, 0)) > 0; PQfreemem(row)) total += size;
    require(PQgetResult(connection), PGRES_COMMAND_OK);
  }
  return total;
}

}  // namespace glovebox::bench
