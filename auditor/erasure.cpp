#include "auditor/erasure.h"

#include "auditor/erasure_plan.h"
#include "auditor/journal.h"
#include "auditor/reading.h"
#include "store/workspace_store.h"

namespace glovebox::auditor {
namespace {

// Every writer waits while a batch is erased. A batch ends with the unit that reaches this, far below the 5,000 that
// one erasure may list.
constexpr std::size_t kBatchRecords = 1000;

// At least one, so that an erasure that finds nothing can be recorded.
std::vector<std::span<const Unit>> in_batches(std::span<const Unit> units) {
  std::vector<std::span<const Unit>> batches;
  while (batches.empty() || !units.empty()) {
    std::size_t taken = 0;
    for (std::size_t records = 0; taken < units.size() && records < kBatchRecords; ++taken) {
      records += units[taken].seqs.size();
    }
    batches.push_back(units.first(taken));
    units = units.subspan(taken);
  }
  return batches;
}

std::string describe(const Selector& selector, const KeyRing& keys) {
  if (const auto* one = std::get_if<OneRecord>(&selector)) return Json{{"seq", one->seq}}.dump();
  if (const auto* age = std::get_if<OlderThan>(&selector)) return Json{{"older_than_us", age->time_us}}.dump();
  return to_tagged_json(std::get<Filter>(selector), keys);
}

// What the receipt has gained since `before`.
void delete_stored(store::Transaction& transaction, const ErasureReceipt& receipt, const ErasureReceipt& before) {
  store::Array refs;
  for (const std::string& ref : receipt.files) {
    if (!before.files.contains(ref)) refs.add(ref);
  }
  transaction.query("DELETE FROM glovebox.files WHERE ref = ANY ($1::text[])", {refs});
  for (const auto& workspace : receipt.workspaces) {
    if (!before.workspaces.contains(workspace))
      store::WorkspaceStore::erase(transaction, workspace.first, workspace.second);
  }
}

}  // namespace

ErasureReceipt preview_erasure(store::Database& database, const KeyRing& keys, const Selector& selector) {
  ErasureReceipt receipt;
  database.transact(store::Mode::kSnapshot, [&](store::Transaction& transaction) {
    const std::vector<Unit> units = find_units(transaction, keys.public_keys(), selector);
    for (const auto batch : in_batches(units)) judge_units(transaction, keys, selector, batch, receipt);
  });
  return receipt;
}

ErasureReceipt erase(store::Database& database, const KeyRing& keys, const Selector& selector, const Asker& asker,
                     const std::stop_token& stop) {
  std::vector<Unit> units;
  database.transact(store::Mode::kSnapshot, [&](store::Transaction& transaction) {
    units = find_units(transaction, keys.public_keys(), selector);
  });
  const bool by_age = std::holds_alternative<OlderThan>(selector);
  if (by_age && units.empty()) return {};

  const std::string described = describe(selector, keys);
  const auto batches = in_batches(units);
  Journal journal(database, {});
  ErasureReceipt receipt;
  for (const auto& batch : batches) {
    if (stop.stop_requested()) break;
    const ErasureReceipt before = receipt;
    journal.write([&](Appender& appender) {
      receipt = before;
      store::Transaction& transaction = appender.transaction();
      const std::vector<std::int64_t> seqs = judge_units(transaction, keys, selector, batch, receipt);
      const bool last_chance = !by_age && &batch == &batches.back() && receipt.erasure_seqs.empty();
      if (seqs.empty() && !last_chance) return;

      const std::string facts =
          fmt::format(R"({{"records":{},"files":{},"workspaces":{}}})", ranges_json(seqs),
                      receipt.files.size() - before.files.size(), receipt.workspaces.size() - before.workspaces.size());
      const std::int64_t seq =
          appender.append(draft_act(transaction, Kind::kErasure, facts, asker, {{"selector", described}}, &keys)).seq;
      transaction.query("SELECT audit.erase($1, $2::bigint[])", {seq, store::Array(seqs)});
      delete_stored(transaction, receipt, before);
      receipt.erasure_seqs.push_back(seq);
    });
  }
  return receipt;
}

}  // namespace glovebox::auditor
