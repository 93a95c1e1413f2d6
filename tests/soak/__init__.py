"""Mixed traffic through the gateway for a long time, among faults and reloads. See scripts/soak."""
