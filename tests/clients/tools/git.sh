# shellcheck shell=bash
# Sourced by install-tools, once Node is there.

# lefthook's install script would put its hooks into this checkout.
ensure hook-managers from_npm --ignore-scripts husky@9.1.7 lefthook@2.3.3
ensure pre-commit from_pypi pre-commit==4.7.0
ensure jj from_conda_forge jujutsu=0.40.0
