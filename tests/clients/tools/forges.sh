# shellcheck shell=bash
# Sourced by install-tools, once Node is there: a real Gitea, and GitHub's description of its own API.

# The package describes every edition of GitHub, in hundreds of megabytes. Only github.com's is kept.
from_npm_with_one_description() {
    from_npm "$@"
    find "$1/node_modules/@octokit/openapi/generated" -type f ! -name api.github.com.json -delete
}

ensure gitea from_conda_forge gitea=1.25.5
ensure github-schema from_npm_with_one_description @octokit/openapi@24.0.0 ajv@8.20.0 ajv-formats@3.0.1
