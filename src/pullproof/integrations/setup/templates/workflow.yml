name: pullproof

on:
  pull_request:
    types: [opened, edited, synchronize, reopened, ready_for_review]
  merge_group:

permissions: {}

concurrency:
  group: pullproof-${{ github.event.pull_request.number || github.ref }}
  cancel-in-progress: true

jobs:
  pullproof:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write # to comment
    steps:
      - uses: OWNER/pullproof@REVISION
