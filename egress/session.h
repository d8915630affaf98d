// One connection from a job, from its first byte to its entry in the logbook.
#pragma once

#include "egress/forward.h"
#include "egress/logbook.h"
#include "egress/tls.h"

namespace glovebox::egress {

// A credential with its secret in place.
struct Injection {
  Endpoint upstream;
  Field field;
};

// What one job's connections share.
struct Context {
  const Grant& grant;
  Tls& tls;
  std::vector<Injection> injections;
  std::function<Veil()> new_veil;
  Logbook logbook{grant};
  Latch stop;
};

// Whatever goes wrong ends this connection alone.
void serve_connection(Fd socket, Context& context) noexcept;

}  // namespace glovebox::egress
