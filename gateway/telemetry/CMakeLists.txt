pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)

waypost_layer(telemetry USES base http PUBLIC Threads::Threads PRIVATE PkgConfig::prometheus)
