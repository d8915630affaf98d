#include "executor/observe/dials.h"

#include <unistd.h>

#include <array>
#include <functional>

namespace glovebox::executor {
namespace {

using Reach = Destination::Reach;
using Words = std::vector<std::string_view>;

constexpr std::size_t kMostOwnSockets = 4096;

Words words_in(std::string_view line) {
  Words words;
  for (std::size_t begin = 0; (begin = line.find_first_not_of(" \t", begin)) != std::string_view::npos;) {
    words.push_back(line.substr(begin, line.find_first_of(" \t", begin) - begin));
    begin += words.back().size();
  }
  return words;
}

// Reads a line's worth at a time, because the kernel walks a table only as far as it is read.
bool any_row(const Fd& table, const std::function<bool(const Words&)>& matches) {
  std::string text;
  std::array<char, 128> buffer{};
  for (ssize_t count = 0; table && (count = ::read(table.get(), buffer.data(), buffer.size())) > 0;) {
    text.append(buffer.data(), static_cast<std::size_t>(count));
    for (std::size_t end = 0; (end = text.find('\n')) != std::string::npos; text.erase(0, end + 1)) {
      if (matches(words_in(std::string_view(text).substr(0, end)))) return true;
    }
  }
  return false;
}

bool has_socket(const Caller& caller, const Destination& destination, bool udp) {
  if (destination.reach == Reach::kUnix) {
    return any_row(caller.open_network_table("unix"), [&](const Words& row) {
      return row.size() > 7 && row.back().substr(row.back().rfind('/') + 1) == destination.endpoint;
    });
  }
  constexpr std::string_view kListening = "0A";
  const auto holds_port = [&](const Words& row) {
    return row.size() > 3 && row[1].ends_with(destination.endpoint) && (udp || row[3] == kListening);
  };
  return any_row(caller.open_network_table(udp ? "udp" : "tcp"), holds_port) ||
         any_row(caller.open_network_table(udp ? "udp6" : "tcp6"), holds_port);
}

// IPv4 has a row of names and a row of numbers, of which the second is NoPorts. IPv6 has a row for each counter.
bool counts_a_closed_port(const Words& row) {
  if (row.size() == 2) return row[0] == "Udp6NoPorts" && row[1] != "0";
  return row.size() > 2 && row[0] == "Udp:" && row[2] != "NoPorts" && row[2] != "0";
}

}  // namespace

bool Dials::is_own(const Caller& caller, const Destination& destination, bool udp, const std::string& tag) {
  if (own_.contains(tag)) return true;
  if (!has_socket(caller, destination, udp)) return false;
  if (own_.size() < kMostOwnSockets) own_.insert(tag);
  // A client may try until its own server is up.
  inside_.forget(tag);
  aimed_.forget(tag);
  return true;
}

void Dials::add(const Caller& caller, std::string_view call, int fd, const Destination& destination) {
  Event event{Act::kConnect, std::string(call), destination.text, 1, destination.routine};
  if (destination.reach == Reach::kOutside) return outside_.add(std::move(event));
  if (destination.routine) {
    // Every look-up of a user or a host tries the same few sockets, which says nothing about the job.
    if (destination.reach == Reach::kUnix) return;
    event.target = "localhost:53";
    return routine_.add(std::move(event));
  }

  const bool udp = destination.reach == Reach::kLoopback && caller.is_udp_socket(fd);
  std::string tag = (destination.reach == Reach::kUnix ? "unix " : udp ? "udp " : "tcp ") + destination.endpoint;
  if (is_own(caller, destination, udp, tag)) return;
  if (!udp || call != "connect") return inside_.add(std::move(event), std::move(tag));
  if (!udp_counters_) udp_counters_ = caller.open_network_table("snmp");
  if (!udp6_counters_) udp6_counters_ = caller.open_network_table("snmp6");
  aimed_.add(std::move(event), std::move(tag));
}

void Dials::add_unknown(std::string_view call) { outside_.add({Act::kConnect, std::string(call), kUnknownTarget}); }

void Dials::copy_to(Behaviour& behaviour) const {
  outside_.copy_to(behaviour);
  inside_.copy_to(behaviour);
  if (any_row(udp_counters_, counts_a_closed_port) || any_row(udp6_counters_, counts_a_closed_port)) {
    aimed_.copy_to(behaviour);
  }
  routine_.copy_to(behaviour);
}

}  // namespace glovebox::executor
