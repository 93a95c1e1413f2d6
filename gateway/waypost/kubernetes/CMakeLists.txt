find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

waypost_layer(kubernetes USES base net http routing config upstream plugin pipeline actions schema_document
              PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
target_compile_definitions(waypost_kubernetes PRIVATE WAYPOST_VERSION="${PROJECT_VERSION}")
