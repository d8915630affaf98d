// The type behind the promise that nothing leaves unscrubbed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace glovebox {

namespace scrubber {
class Scrubber;
}
namespace auditor {
class RestoredFromStorage;
}

// Bytes that have been through the scrubber. They need not be UTF-8. The auditor, the producer and the logger take
// job text in this type alone. There is no concatenation, since two clean halves can make one secret.
class Scrubbed {
 public:
  Scrubbed() = default;
  // For text that was scrubbed before it was stored. Only the auditor can make the token.
  Scrubbed(const auditor::RestoredFromStorage& /*token*/, std::string bytes) : bytes_(std::move(bytes)) {}

  [[nodiscard]] const std::string& bytes() const { return bytes_; }
  [[nodiscard]] std::size_t size() const { return bytes_.size(); }
  [[nodiscard]] bool empty() const { return bytes_.empty(); }

  // At most the first `max_bytes`, cut between characters.
  [[nodiscard]] Scrubbed head(std::size_t max_bytes) const;

  bool operator==(const Scrubbed&) const = default;

 private:
  friend class scrubber::Scrubber;
  friend class Excerpt;
  explicit Scrubbed(std::string bytes) : bytes_(std::move(bytes)) {}

  std::string bytes_;
};

// Keeps the head and the tail of one scrubbed stream, in memory bounded by its capacity.
class Excerpt {
 public:
  explicit Excerpt(std::size_t capacity) : capacity_(capacity) {}

  // Takes the stream's pieces in order.
  void append(const Scrubbed& piece);

  [[nodiscard]] std::size_t capacity() const { return capacity_; }
  [[nodiscard]] std::uint64_t total_bytes() const { return total_; }

  // All of the stream if it is within `max_bytes` (no more than the capacity). Otherwise its head, a line that says
  // how much is missing, and its tail, together within `max_bytes`.
  [[nodiscard]] Scrubbed text(std::size_t max_bytes) const;

 private:
  std::size_t capacity_;
  std::uint64_t total_ = 0;
  std::string head_;
  std::string tail_;
};

// The scrubber, as seen by folders that may not depend on it. Thread-safe.
class Redactor {
 public:
  virtual ~Redactor() = default;

  // Never throws for any input: if scrubbing fails, the answer is a notice that the text was withheld.
  [[nodiscard]] virtual Scrubbed scrub(std::string_view text) const = 0;
};

}  // namespace glovebox
