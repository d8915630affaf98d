// The protections that a sandbox is made of, by the names that records, waivers and `doctor` use.
#pragma once

#include <bitset>
#include <string>
#include <vector>

#include "core/error.h"
#include "core/names.h"

namespace glovebox::executor {

enum class Control {
  kNamespaces,
  kReadOnlyRoot,
  kNoPrivileges,
  // The rest can be waived.
  kSeccomp,
  kPrivateProc,
  kNoCoreDumps,
  kMemoryLimit,
  kProcessLimit,
  kCpuTimeLimit,
  kCpuShare,
  kObservation,
  kDecoys,
};
constexpr auto names_of(Control /*tag*/) {
  return names("namespaces", "read-only-root", "no-privileges", "seccomp", "private-proc", "no-core-dumps",
               "memory-limit", "process-limit", "cpu-time-limit", "cpu-share", "observation", "decoys");
}

constexpr bool can_be_waived(Control control) { return control >= Control::kSeccomp; }

// A set of controls.
class Controls {
 public:
  static Controls all() { return Controls(Bits().set()); }
  Controls() = default;

  [[nodiscard]] bool has(Control control) const { return bits_.test(static_cast<std::size_t>(control)); }
  [[nodiscard]] bool empty() const { return bits_.none(); }
  void add(Control control) { bits_.set(static_cast<std::size_t>(control)); }
  void remove(Control control) { bits_.reset(static_cast<std::size_t>(control)); }

  [[nodiscard]] std::vector<Control> list() const;
  [[nodiscard]] std::vector<std::string> names() const;

 private:
  using Bits = std::bitset<kNames<Control>.size()>;
  explicit Controls(Bits bits) : bits_(bits) {}

  Bits bits_;
};

// The host refused something that a control needs.
class ControlFailure : public Failure {
 public:
  ControlFailure(Control control, const std::string& cause) : Failure(cause), control_(control) {}
  [[nodiscard]] Control control() const { return control_; }

 private:
  Control control_;
};

Expected<Controls> controls_after_waivers(const std::vector<std::string>& waivers);

// What an operator can do when the host does not give the control.
std::string remedy_for(Control control);

}  // namespace glovebox::executor
