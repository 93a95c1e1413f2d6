find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)

waypost_layer(cli USES base config cache actions script migration analysis openapi nginx server PRIVATE fmt::fmt)

add_executable(waypost main.cc)
target_link_libraries(waypost PRIVATE waypost::cli waypost_plugins CLI11::CLI11)
target_compile_definitions(waypost PRIVATE WAYPOST_VERSION="${PROJECT_VERSION}")
set_target_properties(waypost PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
