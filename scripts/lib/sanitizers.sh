# shellcheck shell=bash
# Builds and tests under the sanitizers. Integration tests only drive the binary, so those that
# scripts/test has built in build/ serve for every sanitizer.

readonly THREADED_UNIT_SUITES=(tests/unit/{cache,net,script,server,telemetry})
readonly THREADED_INTEGRATION_SUITES=(tests/integration/{acme,cache,kubernetes,native,oidc,script,server,telemetry,upstream})

# These repeat what quicker tests do, on inputs so large that ASan takes minutes over them.
readonly AT_SCALE='\.AMillion(Keys|Cold)|^CacheSuite\.|^ManyReloads\.|^Kubernetes\.published|^StatusPage\.LeadsFrom|^(Diff|Warnings)Property\.|^GuardRule\.|^Documents\.Aliases|^AdminApi\.ProbesOvertakeA(List|Scrape)OfManyRoutes|^TableLimits\.(AFileOf64MiB|ATableOf200000|OneRouteMore)'

# build_with_sanitizer PRESET UNIT_SUITE_FOLDER...: the binary and those unit tests.
build_with_sanitizer() {
  local preset=$1 suites=("${@:2}")
  # Line numbers are all that a report needs, and far quicker to build than full debug information.
  configure "$preset" -DCMAKE_CXX_FLAGS_DEBUG=-g1
  build "$preset" waypost "${suites[@]/%//all}"
}

# A report fails the run even when it comes from a process whose exit status no test looks at.
check_sanitizer_reports() {
  local report status=0
  for report in "$1"/*; do
    [[ -f $report ]] || continue
    cat "$report"
    status=1
  done
  return "$status"
}

build_with_asan() (
  cd "$ROOT" || return
  suites=(tests/unit/*/CMakeLists.txt)
  build_with_sanitizer debug "${suites[@]%/*}"
)

# test_with_asan CTEST_ARGUMENT...: those arguments choose the tests.
test_with_asan() (
  reports=$(mktemp -d)
  trap 'rm -rf "$reports"' EXIT
  export ASAN_OPTIONS="detect_stack_use_after_return=1:log_path=$reports/asan"
  export UBSAN_OPTIONS="print_stacktrace=1:log_path=$reports/ubsan"

  status=0
  run_tests "$ROOT/build/debug" -L unit "$@" || status=1
  WAYPOST_BINARY=$ROOT/build/debug/waypost run_tests "$ROOT/build" -L 'integration|endurance' "$@" || status=1
  check_sanitizer_reports "$reports" || status=1
  return "$status"
)

# The Package tests do not run the binary.
test_most_with_asan() { test_with_asan -E "^Package\.|$AT_SCALE"; }
test_scale_with_asan() { test_with_asan -R "$AT_SCALE"; }

build_with_tsan() {
  build_with_sanitizer tsan "${THREADED_UNIT_SUITES[@]}"
}

test_with_tsan() (
  reports=$(mktemp -d)
  trap 'rm -rf "$reports"' EXIT
  export TSAN_OPTIONS="log_path=$reports/tsan"
  # GCC's TSan cannot start where the kernel spreads mappings over more than 28 bits.
  # shellcheck disable=SC2317 # run_tests calls it.
  if setarch -R true 2>/dev/null; then ctest() { setarch -R ctest "$@"; }; fi

  status=0
  for suite in "${THREADED_UNIT_SUITES[@]}"; do run_tests "$ROOT/build/tsan/$suite" || status=1; done
  for suite in "${THREADED_INTEGRATION_SUITES[@]}"; do
    WAYPOST_BINARY=$ROOT/build/tsan/waypost run_tests "$ROOT/build/$suite" -LE load || status=1
  done
  check_sanitizer_reports "$reports" || status=1
  return "$status"
)
