// Appending to the chain: one writer at a time across all processes, with no fork, no gap and no record twice.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "auditor/record.h"
#include "core/message.h"
#include "store/inserts.h"
#include "store/patience.h"

namespace glovebox::auditor {

// A draft with its rows for the views, worked out before the head is locked.
class PreparedDraft {
 public:
  explicit PreparedDraft(Draft draft);

  [[nodiscard]] Kind kind() const { return draft_.kind; }

 private:
  friend class Appender;
  Draft draft_;
  std::vector<store::BinaryRows> rows_;  // none for a record with alerts, whose ids follow from its hash
};

// A transaction that holds the head of the chain. Whatever else is done in it is in step with every other writer.
class Appender {
 public:
  [[nodiscard]] store::Transaction& transaction() const { return transaction_; }

  // Also queues the record's alerts or dead letter for publishing.
  Record append(Draft draft);
  Record append(const PreparedDraft& prepared);
  // Queues the result that record `seq` holds.
  void publish_result(std::int64_t seq);

 private:
  friend class Journal;
  explicit Appender(store::Transaction& transaction);
  Record chain(Draft draft, std::int64_t time_us);
  void publish(std::int64_t seq, Topic topic, std::size_t item);
  void send();

  store::Transaction& transaction_;
  std::int64_t first_seq_ = 0;
  std::int64_t next_seq_ = 0;
  std::string last_hash_;
  store::Inserts inserts_;
};

// Thread-safe.
class Journal {
 public:
  Journal(store::Database& database, store::Patience patience) : database_(database), patience_(std::move(patience)) {}

  // Returns once what `work` appended is durable. `work` is called afresh for each try, and its last call is the one
  // that took effect. A commit whose answer was lost is looked up, so its records are never appended twice.
  void write(const std::function<void(Appender&)>& work);

 private:
  store::Database& database_;
  store::Patience patience_;
};

}  // namespace glovebox::auditor
