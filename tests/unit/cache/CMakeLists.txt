waypost_test(cache LABEL unit LIBRARIES waypost::cache)
