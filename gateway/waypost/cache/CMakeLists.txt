waypost_layer(cache HOT USES base net http routing config telemetry plugin)
