#include "egress/logbook.h"

namespace glovebox::egress {
namespace {

constexpr std::int64_t kMostRefusals = 1000;

}  // namespace

std::optional<Refusal> Logbook::reserve() {
  const std::lock_guard lock(mutex_);
  if (!has_bytes()) return Refusal::kBytes;
  if (reserved_ == grant_.max_connections) return Refusal::kConnections;
  ++reserved_;
  return std::nullopt;
}

void Logbook::add(Entry entry) {
  const std::lock_guard lock(mutex_);
  entries_.push_back(std::move(entry));
}

bool Logbook::spend(std::int64_t bytes) {
  const std::lock_guard lock(mutex_);
  bytes_ += bytes;
  return has_bytes();
}

void Logbook::refuse(Refusal cause, const std::string& target) {
  const std::lock_guard lock(mutex_);
  ++refused_;
  refusals_.add({Act::kRefusedEgress, std::string(name_of(cause)), target});
}

bool Logbook::is_flooded() const {
  const std::lock_guard lock(mutex_);
  return refused_ >= kMostRefusals;
}

void Logbook::copy_to(Behaviour& behaviour) const {
  const std::lock_guard lock(mutex_);
  behaviour.connections = entries_;
  refusals_.copy_to(behaviour);
}

}  // namespace glovebox::egress
