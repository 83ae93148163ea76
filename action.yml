name: Postil review
description: Judges a pull request against the repository's notes and history, and writes the job summary and SARIF.

inputs:
  base:
    description: The revision that the branch left. By default, the pull request's base.
    default: ${{ github.event.pull_request.base.sha }}
  fail-on:
    description: Kinds of finding that fail the job too, with commas between them.
    default: ""
  version:
    description: The release to download if postil is not on PATH. By default, the latest.
    default: ""

outputs:
  sarif:
    description: The path of the SARIF file.
    value: ${{ steps.review.outputs.sarif }}

runs:
  using: composite
  steps:
    - id: review
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/review-action"'
      env:
        BASE: ${{ inputs.base }}
        FAIL_ON: ${{ inputs.fail-on }}
        VERSION: ${{ inputs.version }}
        SOURCE: ${{ github.action_repository }}
        GH_TOKEN: ${{ github.token }}
