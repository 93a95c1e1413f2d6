# Debian's own Python is the one that sees Debian's modules. The cost starts these long tests first.
foreach(suite published operation)
  add_test(NAME Kubernetes.${suite}
           COMMAND /usr/bin/python3 -B "${CMAKE_CURRENT_SOURCE_DIR}/${suite}_test.py")
  set_tests_properties(Kubernetes.${suite} PROPERTIES LABELS integration TIMEOUT 900 COST 100
                       SKIP_RETURN_CODE 77 ENVIRONMENT "PYTHONPATH=${PROJECT_SOURCE_DIR}/tests")
endforeach()
