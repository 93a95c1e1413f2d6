find_package(nlohmann_json REQUIRED)

waypost_test(cache_integration LABEL integration
             LIBRARIES waypost_test_support nlohmann_json::nlohmann_json)
