#include "cli/file_service.h"

#include "auditor/ring.h"
#include "cli/credentials.h"
#include "cli/services.h"

namespace glovebox::cli {

struct FileService::Opened {
  explicit Opened(const Settings& settings)
      : database(database_url(settings)),
        keys(load_key_ring(settings)),
        files(database, keys, std::chrono::seconds(settings.file_lifetime_s)) {
    require_current_schema(database);
    database.transact(store::Mode::kSnapshot, [&](store::Transaction& transaction) {
      if (auditor::compare_ring(transaction, keys) != auditor::RingState::kDifferent) return;
      throw Failure("this key ring differs from the one that the database recorded");
    });
  }

  store::Database database;
  KeyRing keys;
  store::FileStore files;
};

FileService::FileService(const Settings& settings) : settings_(settings) {}
FileService::~FileService() = default;

const store::FileStore& FileService::open_for(const std::string& agent_id) {
  const std::lock_guard lock(mutex_);
  try {
    if (!opened_) opened_ = std::make_unique<Opened>(settings_);
  } catch (const Failure& error) {
    throw Failure(fmt::format("large files go through the database, but {}", error.what()));
  }
  opened_->database.transact(store::Mode::kSnapshot, [&](store::Transaction& transaction) {
    or_throw(Credentials(settings_).prove(transaction, opened_->keys, agent_id));
  });
  return opened_->files;
}

}  // namespace glovebox::cli
