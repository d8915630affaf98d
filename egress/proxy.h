// The proxy through which one job reaches the hosts that its profile lists. docs/egress.md is the manual.
#pragma once

#include <mutex>
#include <thread>

#include "core/door.h"
#include "core/request.h"
#include "egress/session.h"

namespace glovebox::egress {

// Borrows the grant and `tls`. It runs on threads of its own, from `serve` until `finish` or its destruction.
class Proxy {
 public:
  // `new_veil` must hide the secret of every injection.
  Proxy(const Grant& grant, Tls& tls, std::vector<Injection> injections, std::function<Veil()> new_veil);
  Proxy(const Proxy&) = delete;
  Proxy& operator=(const Proxy&) = delete;
  ~Proxy() { stop(); }

  // What a job needs in order to use it: files for its home, which is at `home_folder`, and variables.
  [[nodiscard]] std::vector<InputFile> home_files(std::string_view home_folder) const;
  [[nodiscard]] std::map<std::string, std::string> environment(std::string_view home_folder) const;

  void serve(std::unique_ptr<Door> door);

  // Cuts whatever is still open, and adds the job's connections and refusals.
  void finish(Behaviour& behaviour);

 private:
  void add_thread();
  void work();
  Fd next_connection();
  void stop();

  Context context_;
  std::mutex door_mutex_;  // held by the thread that waits at the door
  std::unique_ptr<Door> door_;
  std::mutex threads_mutex_;
  std::vector<std::jthread> threads_;
  std::size_t idle_ = 0;
  bool stopping_ = false;
};

}  // namespace glovebox::egress
