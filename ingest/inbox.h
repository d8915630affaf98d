// Requests that have no outcome yet: stored encrypted, and claimed by workers under a lease.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "core/keyring.h"
#include "core/message.h"
#include "ingest/scheduler.h"
#include "store/claim_ledger.h"

namespace glovebox::ingest {

struct Arrival {
  RequestKey key;
  std::string request_digest;
  const Incoming* message = nullptr;
  Sender sender;
  std::string traceparent;
  std::int64_t memory_mb = 0;
  std::optional<std::int64_t> deadline_us;
  std::string workspace;
};

// Why a request is not to run.
enum class Halt { kCancelled, kRevoked, kOverdue };
constexpr auto names_of(Halt /*tag*/) { return names("cancelled", "revoked", "overdue"); }

struct Claimed {
  Claim claim;
  std::optional<std::string> message;  // nothing if the row does not decrypt
  bool was_held = false;
  std::optional<Halt> halt;
  std::int64_t memory_mb = 0;
  std::chrono::microseconds waited{};

  [[nodiscard]] Need need() const { return {claim.key.agent_id, memory_mb, claim.attempt}; }
};

struct Stored {
  std::string request_digest;
  bool parked = false;  // it is held, and nobody has decided
};

// One agent's limits, across all workers.
struct Pace {
  std::optional<std::int64_t> max_running;
  std::optional<std::int64_t> max_per_minute;
  std::int64_t burst = 1;
};

struct Served {
  std::vector<Claimed> claims;
  std::vector<std::string> exhausted;              // agents that had fewer requests than their turn
  std::optional<std::chrono::microseconds> paced;  // if a limit cut the turn short, how long it is not worth asking
};

// Like held jobs, those that wait behind one in its workspace are outside the inbox's bound, so they have their own.
inline constexpr std::int64_t kMostBehindHeld = 1000;

// The queues of all workers together. A request that waits behind a held job counts as held.
struct Backlog {
  std::map<std::int64_t, std::int64_t> by_partition;  // without held jobs, which must not keep other requests out
  std::int64_t waiting = 0;
  std::int64_t running = 0;
  std::int64_t held = 0;
  std::int64_t oldest_waiting_ms = 0;
  std::int64_t unpublished = 0;
};

// One worker's view of the inbox. Thread-safe. Every method throws store::Unavailable while the database is away.
class Inbox final : public store::ClaimLedger {
 public:
  using Take = std::function<bool(const Need&)>;

  Inbox(store::Database& database, const KeyRing& keys, std::string worker, std::chrono::milliseconds lease);

  // Those of `keys` that are here.
  static std::map<RequestKey, Stored> find(store::Transaction& transaction, std::span<const RequestKey> keys);
  // An arrival with no origin is kept from other workers for one lease, so that its sender can claim it by key.
  // One that names a workspace waits behind the others that do, so this and `close` must hold the head of the chain.
  void add(store::Transaction& transaction, std::span<const Arrival> arrivals) const;
  // Notes that one more message awaits the result of each request.
  static void await_again(store::Transaction& transaction, std::span<const RequestKey> keys);
  Backlog backlog();
  // Of these agents' workspaces, those that wait for a held job, if their agent has as many requests so placed as it
  // may.
  static std::set<std::pair<std::string, std::string>> choked(store::Transaction& transaction,
                                                              const std::set<std::string>& agents);
  // The id of the held job that this request waits behind, if there is one.
  std::optional<std::string> held_ahead_of(const RequestKey& key);

  // These only mark rows. A worker then stops the job or passes it by, and records its outcome.
  // False if the request is not here. With `publish`, its result is published even if no message awaited it.
  static bool cancel(store::Transaction& transaction, const RequestKey& key, bool publish);
  // Gives the number of the key's jobs that no worker has in hand.
  static std::int64_t revoke(store::Transaction& transaction, const std::string& key_id);

  // A row that is woken can be claimed again. That gives it no right to run.
  static void wake(store::Transaction& transaction, const RequestKey& key);
  std::int64_t parked_of(const std::string& agent_id);

  // Up to `most` agents that have requests waiting, in the order of their ids.
  std::vector<std::string> agents_after(const std::string& agent_id, std::int64_t most);
  // Offers each agent's oldest requests to `take`, and claims those that it accepts.
  Served claim(std::span<const Turn> turns, const Take& take);
  Served claim(const Turn& turn, const Pace& pace, const Take& take);
  std::optional<Claimed> claim(const RequestKey& key);
  // The request that this one waits behind, if that has no origin and its sender has gone.
  std::optional<Claimed> claim_ahead_of(const RequestKey& key);
  // Requests that are not to run, whether they wait or are held. Each has its `halt`.
  std::vector<Claimed> claim_halted(std::int64_t most);

  void renew(std::span<const std::int64_t> rows);
  // Those of the claims that still stand and have not been cancelled.
  std::set<const Claim*> still_wanted(std::span<const Claim* const> claims);
  // Puts back in line the rows whose lease or hold has run out, other than those that this worker has in hand.
  void reclaim(std::span<const std::int64_t> in_hand);

  [[nodiscard]] std::chrono::milliseconds lease() const { return lease_; }

  std::set<const Claim*> standing(store::Transaction& transaction, std::span<const Claim* const> claims) override;
  std::map<const Claim*, std::int64_t> close(store::Transaction& transaction,
                                             std::span<const Claim* const> claims) override;
  std::optional<std::int64_t> park(store::Transaction& transaction, const Claim& claim, std::int64_t until_us) override;

 private:
  using Clock = std::chrono::steady_clock;

  static std::string context_of(const RequestKey& key, const Sender& sender);
  void update(const std::function<void(store::Transaction&)>& work);
  [[nodiscard]] std::string lapsed() const;
  Served serve(store::Transaction& transaction, std::span<const Turn> turns, const Take& take) const;
  std::optional<Claimed> claim_one(std::string_view condition, const RequestKey& key);
  std::vector<Claimed> claim_rows(store::Transaction& transaction, std::string_view rows,
                                  std::vector<store::Value> parameters) const;
  // `statement` has a {} for the condition, and gives each row's id, attempt and one number more.
  std::map<const Claim*, std::int64_t> fenced(store::Transaction& transaction, std::string_view statement,
                                              std::span<const Claim* const> claims) const;

  store::Database& database_;
  const KeyRing& keys_;
  std::string worker_;
  std::chrono::milliseconds lease_;
  std::atomic<Clock::time_point> last_outage_ = Clock::time_point::min();
};

}  // namespace glovebox::ingest
