// The tables of a profile that let its jobs reach further, or confine them more strongly.
#pragma once

#include "policy/setting.h"

namespace glovebox::policy {

Expected<void> read_escalation(const Setting& table, Escalation& escalation);
Expected<void> read_workspaces(const Setting& table, WorkspaceGrant& grant);
// A credential must be one of `secrets`.
Expected<void> read_egress(const Setting& table, const Names& secrets, egress::Grant& grant);

}  // namespace glovebox::policy
