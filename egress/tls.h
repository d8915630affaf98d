// TLS on both sides of a request that gets a credential.
#pragma once

#include <memory>
#include <string>

#include "egress/channel.h"

namespace glovebox::egress {

// One serves a worker. Its authority is made when first needed, lives only in memory, and is trusted only by jobs.
// Thread-safe. Throws Failure. `extra` is a Grant's certificates.
class Tls {
 public:
  Tls();
  ~Tls();

  // PEM: what a job is to trust.
  std::string bundle(const std::string& extra, bool with_own_authority);

  // Accepts only a certificate for `host` from the host's authorities or the extra ones.
  Ssl to_upstream(const std::string& host, const std::string& extra);

  // Presents a certificate for `host` from our own authority.
  Ssl to_job(const std::string& host);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace glovebox::egress
