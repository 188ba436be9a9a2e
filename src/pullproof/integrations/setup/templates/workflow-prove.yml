name: pullproof

on:
  pull_request:
    types: [opened, edited, synchronize, reopened, ready_for_review]
  merge_group:

permissions: {}

concurrency:
  group: pullproof-prove-${{ github.event.pull_request.number || github.ref }}
  # An edit of the description waits for the tests that are running, and then uses their results.
  cancel-in-progress: ${{ github.event.action != 'edited' }}

jobs:
  # This job runs the pull request's code, so give it no token or key.
  prove:
    runs-on: ubuntu-latest
    permissions:
      contents: read
    env:
      BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
      HEAD: ${{ github.event.pull_request.head.sha || github.event.merge_group.head_sha }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ env.HEAD }}
          fetch-depth: 0
          persist-credentials: false
      - name: Find the results for these commits, if only the description was edited
        if: ${{ github.event.action == 'edited' }}
        uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        with:
          path: ${{ runner.temp }}/results
          key: pullproof-${{ github.base_ref }}-${{ env.HEAD }}-
          restore-keys: pullproof-${{ github.base_ref }}-${{ env.HEAD }}-
      - name: Install pullproof and its sandbox
        run: |
          [ -e "$RUNNER_TEMP/results/status" ] && exit
          sudo apt-get update -qq
          sudo apt-get install -qq bubblewrap
          sudo sysctl -qe kernel.apparmor_restrict_unprivileged_userns=0
          pipx install 'git+URL@REVISION'
      - name: Run the tests with and without the change
        run: |
          results="$RUNNER_TEMP/results"
          if [ ! -e "$results/status" ]; then
            mkdir -p "$results"
            status=0
            pullproof prove --base "$BASE" --head "$HEAD" --install --only tests \
              --write-evidence "$results/evidence.json" || status=$?
            echo "$status" > "$results/status"
          fi
          exit "$(cat "$results/status")"
      - if: ${{ !cancelled() }}
        uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        with:
          path: ${{ runner.temp }}/results
          key: pullproof-${{ github.base_ref }}-${{ env.HEAD }}-${{ github.run_id }}-${{ github.run_attempt }}
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: pullproof-evidence
          path: ${{ runner.temp }}/results/evidence.json
          overwrite: true

  # This one only reads. It runs whatever became of the tests.
  pullproof:
    needs: prove
    # A job that is skipped would count as passed.
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write # to comment
      issues: read
      checks: read
      statuses: read
      actions: read
    steps:
      # In a merge queue the tests ran on another tree than the pull request's.
      - id: evidence
        if: ${{ github.event_name == 'pull_request' }}
        continue-on-error: true
        uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: pullproof-evidence
          path: ${{ runner.temp }}/evidence
      - uses: OWNER/pullproof@REVISION
        with:
          args: ${{ steps.evidence.outcome == 'success' && format('--evidence {0}/evidence/evidence.json', runner.temp) || '' }}
