#include "store/roles.h"

#include <algorithm>

#include "core/embedded.h"

namespace glovebox::embedded {
std::span<const EmbeddedFile> grants();
}  // namespace glovebox::embedded

namespace glovebox::store {
namespace {

// Roles belong to the whole cluster, so another database's migration may make the same one at the same moment.
constexpr const char* kBecomeOwner = R"(
  DO $$
  DECLARE
    name text;
    me pg_roles := (SELECT r FROM pg_roles r WHERE rolname = current_user);
  BEGIN
    FOREACH name IN ARRAY '{glovebox_owner,glovebox_writer,glovebox_reader,glovebox_compliance}'::text[] LOOP
      CONTINUE WHEN to_regrole(name) IS NOT NULL OR NOT (me.rolsuper OR me.rolcreaterole);
      BEGIN
        EXECUTE format('CREATE ROLE %I', name);
      EXCEPTION WHEN duplicate_object OR unique_violation THEN
      END;
    END LOOP;
    IF me.rolsuper THEN
      name := coalesce((SELECT pg_get_userbyid(nspowner) FROM pg_namespace WHERE nspname = 'glovebox'), 'glovebox_owner');
      EXECUTE format('GRANT CREATE ON DATABASE %I TO %I', current_database(), name);
      PERFORM set_config('role', name, true);
    END IF;
  END $$)";

void grant(Transaction& transaction, const std::string& role, const std::vector<std::string_view>& rights) {
  const Rows quoted = transaction.query(
      "SELECT quote_ident(rolname) FROM pg_roles WHERE rolname = $1 AND rolname NOT IN (current_user, session_user)",
      {role});
  if (quoted.empty()) return;
  for (const std::string_view right : rights) {
    const auto file = std::ranges::find(embedded::grants(), fmt::format("{}.sql", right), &EmbeddedFile::name);
    transaction.script(fmt::format(fmt::runtime(file->content), fmt::arg("role", quoted[0].text(0))));
  }
}

}  // namespace

void become_owner(Transaction& transaction) { transaction.script(kBecomeOwner); }

void grant_rights(Transaction& transaction, const Logins& logins) {
  grant(transaction, "glovebox_reader", {"reader"});
  for (const std::string& role : {std::string("glovebox_writer"), logins.worker}) {
    grant(transaction, role, {"reader", "appender", "writer"});
    if (logins.worker_erases) grant(transaction, role, {"eraser"});
  }
  for (const std::string& role : {std::string("glovebox_compliance"), logins.compliance}) {
    grant(transaction, role, {"reader", "appender", "eraser", "approver"});
  }
}

}  // namespace glovebox::store
