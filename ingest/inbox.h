// Requests that have no outcome yet: stored encrypted, and claimed by workers under a lease.
#pragma once

#include <atomic>
#include <chrono>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/keyring.h"
#include "core/message.h"
#include "store/claim_ledger.h"

namespace glovebox::ingest {

struct Arrival {
  RequestKey key;
  std::string request_digest;
  const Incoming* message = nullptr;
};

struct Claimed {
  Claim claim;
  std::optional<std::string> message;  // nothing if the row does not decrypt
  bool was_held = false;
};

struct Stored {
  std::string request_digest;
  bool parked = false;  // it is held, and nobody has decided
};

// One worker's view of the inbox. Thread-safe. Every method throws store::Unavailable while the database is away.
class Inbox final : public store::ClaimLedger {
 public:
  Inbox(store::Database& database, const KeyRing& keys, std::string worker, std::chrono::milliseconds lease);

  // Those of `keys` that are here.
  static std::map<RequestKey, Stored> find(store::Transaction& transaction, std::span<const RequestKey> keys);
  // An arrival with no origin is kept from other workers for one lease, so that its sender can claim it by key.
  void add(store::Transaction& transaction, std::span<const Arrival> arrivals) const;
  // Notes that one more message awaits the result of each request.
  static void await_again(store::Transaction& transaction, std::span<const RequestKey> keys);

  // The oldest rows that nobody holds, other than those `held` by this worker already.
  std::vector<Claimed> claim(std::size_t most, std::span<const std::int64_t> held);
  std::optional<Claimed> claim(const RequestKey& key);
  void renew(std::span<const std::int64_t> rows);
  // Parked rows do not count, so that they cannot keep other requests out.
  std::int64_t depth();

  // A row that is woken can be claimed again. That gives it no right to run.
  static void wake(store::Transaction& transaction, const RequestKey& key);
  void wake_expired();
  std::int64_t parked_of(const std::string& agent_id);

  [[nodiscard]] std::chrono::milliseconds lease() const { return lease_; }

  std::set<std::int64_t> standing(store::Transaction& transaction, std::span<const Claim* const> claims) override;
  std::map<std::int64_t, std::int64_t> close(store::Transaction& transaction,
                                             std::span<const Claim* const> claims) override;
  std::optional<std::int64_t> park(store::Transaction& transaction, const Claim& claim, std::int64_t until_us) override;

 private:
  using Clock = std::chrono::steady_clock;

  store::Rows update(const std::string& sql, const std::vector<store::Value>& parameters);
  std::vector<Claimed> claim_where(std::string_view choice, const store::Value& first, const store::Value& second);
  [[nodiscard]] std::vector<store::Value> fence_parameters(std::span<const Claim* const> claims) const;

  store::Database& database_;
  const KeyRing& keys_;
  std::string worker_;
  std::chrono::milliseconds lease_;
  std::atomic<Clock::time_point> last_outage_ = Clock::time_point::min();
};

}  // namespace glovebox::ingest
