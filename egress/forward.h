// Passing one request on, and its response back.
#pragma once

#include "egress/http.h"

namespace glovebox::egress {

// Takes a credential out of one stream. It is given the pieces in order, may hold some back until the `last`, and
// throws Failure if it cannot do its work.
using Veil = std::function<std::string(std::string_view bytes, bool last)>;

struct Forwarding {
  std::string host;                // for the Host field
  std::vector<Field> credentials;  // each takes the place of the job's own field of that name
  std::function<Veil()> new_veil;  // set if there are credentials
  bool may_last = false;           // the job's connection leads to this host alone, so it can carry further requests
};

// The head of `request` has been read, and its target is a path. Redirects go back to the job like any other response.
// `answering` is set once the job has been sent part of a response. Gives whether both connections can be used again.
// Throws Broken.
bool forward(Head head, MessageReader& request, Channel& job, Channel& upstream, const Forwarding& forwarding,
             bool& answering);

}  // namespace glovebox::egress
