#include "store/connection.h"

#include <libpq-fe.h>

#include <algorithm>
#include <array>

#include "core/text.h"

namespace glovebox::store {
namespace {

using namespace std::string_view_literals;
using Answer = std::unique_ptr<PGresult, decltype(&PQclear)>;

constexpr std::string_view kCopyHeader = "PGCOPY\n\377\r\n\0\0\0\0\0\0\0\0\0"sv;
constexpr std::string_view kCopyTrailer = "\377\377";
constexpr std::size_t kCopyMessageBytes = 256 << 10;

// Lost connections, read-only standbys, deadlocks, full disks, shutdowns and I/O errors.
bool may_pass(std::string_view sqlstate) {
  constexpr std::array<std::string_view, 8> kPrefixes = {"08", "25006", "25P03", "40", "53", "55P03", "57", "58"};
  return sqlstate.empty() || std::ranges::any_of(kPrefixes, [&](auto prefix) { return sqlstate.starts_with(prefix); });
}

[[noreturn]] void throw_error(std::string_view sqlstate, std::string_view message) {
  // Later lines of a server's message quote the statement and its data.
  const std::string first_line = fmt::format("PostgreSQL: {}", trim(message.substr(0, message.find('\n'))));
  if (may_pass(sqlstate)) throw Unavailable(first_line);
  throw Failure(first_line);
}

template <typename Call>
auto translated(const Call& call) {
  try {
    return call();
  } catch (const pqxx::sql_error& error) {
    throw_error(error.sqlstate(), error.what());
  } catch (const pqxx::failure& error) {
    throw_error({}, error.what());
  }
}

void require_sent(PGconn* handle, int status) {
  if (status != 1) throw_error({}, PQerrorMessage(handle));
}

void send_rows(PGconn* handle, std::string_view rows) {
  for (std::span<const char> rest : {kCopyHeader, rows, kCopyTrailer}) {
    while (!rest.empty()) {
      const std::size_t size = std::min(rest.size(), kCopyMessageBytes);
      require_sent(handle, PQputCopyData(handle, rest.data(), static_cast<int>(size)));
      rest = rest.subspan(size);
    }
  }
  require_sent(handle, PQputCopyEnd(handle, nullptr));
}

// libpqxx has no binary COPY, so a Link also keeps the libpq handle that its connection owns.
#if PQXX_VERSION_MAJOR < 7
struct Dialler : pqxx::connect_direct {
  using connect_direct::connect_direct;
  handle do_startconnect(handle old) override { return raw = connect_direct::do_startconnect(old); }
  PGconn* raw = nullptr;
};

struct Link : Dialler, pqxx::connection_base {
  explicit Link(const std::string& options) : Dialler(options), connection_base(static_cast<Dialler&>(*this)) {
    init();
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
    inhibit_reactivation(true);
#pragma GCC diagnostic pop
  }
  ~Link() override { close(); }
};
#else
struct Link : pqxx::connection {
  explicit Link(const std::string& options) : Link(pqxx::connection(options).release_raw_connection()) {}
  explicit Link(PGconn* handle) : connection(seize_raw_connection(handle)), raw(handle) {}
  PGconn* raw;
};
#endif

}  // namespace

struct Connection::Session {
  explicit Session(const std::string& options) : link(options), statements(link) {
    PQsetNoticeReceiver(link.raw, [](void*, const PGresult*) {}, nullptr);  // a notice can quote data
  }

  Link link;
  pqxx::nontransaction statements;
};

Connection::Connection(const std::string& options)
    : session_(translated([&] { return std::make_unique<Session>(options); })) {}

Connection::~Connection() = default;

pqxx::result Connection::query(const std::string& sql, const std::vector<const char*>& parameters) {
#if PQXX_VERSION_MAJOR < 7
  return translated(
      [&] { return session_->statements.exec_params(sql, pqxx::prepare::make_dynamic_params(parameters)); });
#else
  pqxx::params values;
  for (const char* text : parameters) text == nullptr ? values.append() : values.append(pqxx::zview(text));
#if PQXX_VERSION_MAJOR == 7 && PQXX_VERSION_MINOR < 10
  return translated([&] { return session_->statements.exec_params(sql, values); });
#else
  return translated([&] { return session_->statements.exec(sql, values); });
#endif
#endif
}

pqxx::result Connection::script(const std::string& sql) {
  return translated([&] { return session_->statements.exec(sql); });
}

void Connection::copy(const std::string& sql, std::span<const std::string_view> sources) {
  // libpqxx frees the handle of a connection that it finds broken.
  if (!session_->link.is_open()) throw_error({}, "the connection is lost");
  PGconn* const handle = session_->link.raw;
  require_sent(handle, PQsendQuery(handle, sql.c_str()));
  while (const Answer answer{PQgetResult(handle), PQclear}) {
    const ExecStatusType status = PQresultStatus(answer.get());
    if (status == PGRES_COPY_IN) {
      if (sources.empty()) throw Failure("a COPY has no rows to send");
      send_rows(handle, sources.front());
      sources = sources.subspan(1);
    } else if (status != PGRES_COMMAND_OK && status != PGRES_TUPLES_OK) {
      const char* sqlstate = PQresultErrorField(answer.get(), PG_DIAG_SQLSTATE);
      throw_error(sqlstate != nullptr ? sqlstate : "", PQresultErrorMessage(answer.get()));
    }
  }
}

}  // namespace glovebox::store
