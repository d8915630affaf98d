#include "gateway/throttle.h"

#include "gateway/exchange.h"

namespace glovebox::gateway {

Throttle::Pass::Pass(Throttle& throttle, std::string caller) : throttle_(throttle), caller_(std::move(caller)) {
  using namespace std::chrono_literals;
  const auto now = std::chrono::steady_clock::now();
  const std::lock_guard lock(throttle_.mutex_);
  Use& use = throttle_.uses_[caller_];
  if (use.in_hand >= throttle_.at_once_) {
    throw Refusal(429, "rate_limited", fmt::format("the limit is {} such calls at once", throttle_.at_once_));
  }
  if (use.paid_until > now + 15s) {
    throw Refusal(429, "rate_limited", fmt::format("the limit is {} calls a minute", throttle_.per_minute_));
  }
  use.paid_until = std::max(use.paid_until, now) + std::chrono::nanoseconds(1min) / throttle_.per_minute_;
  ++use.in_hand;
}

Throttle::Pass::~Pass() {
  const std::lock_guard lock(throttle_.mutex_);
  --throttle_.uses_[caller_].in_hand;
}

}  // namespace glovebox::gateway
