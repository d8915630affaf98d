#include "cli/credentials.h"

#include "auditor/agent_keys.h"
#include "cli/text_input.h"

namespace glovebox::cli {

Credentials::Credentials(const Settings& settings) : required_(settings.require_signatures) {
  if (settings.agent_key.empty()) return;
  // The value is not quoted, in case it is the key itself.
  if (settings.agent_key.find("-----") != std::string::npos) throw Failure("agent_key must be a file's path");
  auto key = SigningKey::from_pem(TextInput(settings.agent_key).rest(1 << 16));
  if (!key) throw Failure(fmt::format("{}: {}", settings.agent_key, key.error().message));
  key_ = std::move(*key);
}

std::optional<std::string> Credentials::sign(std::string_view message) const {
  return key_ ? std::optional(key_->sign(message)) : std::nullopt;
}

Expected<Sender> Credentials::prove(store::Transaction& transaction, const KeyRing& ring,
                                    const std::string& agent_id) const {
  const std::string statement = "glovebox acts for " + agent_id;
  return auditor::KeyDirectory([&] { return ring.public_keys(); })
      .read(transaction)
      ->authenticate(agent_id, statement, sign(statement), required_);
}

}  // namespace glovebox::cli
