#pragma once

#include <mutex>

#include "core/ledger.h"
#include "egress/grant.h"

namespace glovebox::egress {

enum class Refusal { kHost, kAddress, kConnections, kBytes, kMalformed };
constexpr auto names_of(Refusal /*tag*/) {
  return names("host-not-listed", "address-not-allowed", "max-connections", "max-mb", "not-http");
}

// What one job has done through the proxy, and so what it still may. Thread-safe.
class Logbook {
 public:
  using Entry = Passage<std::string>;

  explicit Logbook(const Grant& grant) : grant_(grant) {}

  // Takes one of the job's connections, or says which limit has been reached.
  std::optional<Refusal> reserve();
  void add(Entry entry);
  // False once the job has had more bytes than it may.
  bool spend(std::int64_t bytes);

  void refuse(Refusal cause, const std::string& target);
  // So many refusals that the job is to cost the worker no more.
  [[nodiscard]] bool is_flooded() const;

  void copy_to(Behaviour& behaviour) const;

 private:
  [[nodiscard]] bool has_bytes() const { return bytes_ <= grant_.max_mb << 20; }

  const Grant& grant_;
  mutable std::mutex mutex_;
  std::int64_t reserved_ = 0;
  std::int64_t bytes_ = 0;
  std::int64_t refused_ = 0;
  std::vector<Entry> entries_;
  Ledger refusals_{32};
};

}  // namespace glovebox::egress
