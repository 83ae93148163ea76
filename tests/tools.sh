# shellcheck shell=bash
# Sourced by the test scripts: the folder that tests/clients/install-tools fills.
export POSTIL_TEST_TOOLS=${POSTIL_TEST_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/postil-test-tools}
