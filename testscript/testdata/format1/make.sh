#!/usr/bin/env bash
# Writes board.tar.gz: a board, its sidecar and its local settings as the format 1 release left them,
# with that release's own answers in answers/. Run it with that release's taskboard first on PATH.
set -euo pipefail
out=$(cd "$(dirname "$0")" && pwd)/board.tar.gz
cd "$(mktemp -d)"
export HOME=$PWD/.home TZ=UTC GIT_CONFIG_NOSYSTEM=1 TASKBOARD_NOW=2026-11-02T07:00:00Z
mkdir "$HOME" answers
git config --global user.name pat
git config --global user.email pat@example.com
taskboard init tasks
cd tasks

taskboard agent add echo --env API_KEY=made-up-key-0123456789 --env REGION=europe-west4 --daily-runs 50 -- \
	sh -c 'echo "$TASKBOARD_CONTEXT $TASKBOARD_CONVERSATION, key of ${#API_KEY}"'
taskboard agent add broken -- false
taskboard agent add coder --preset claude --daily-usd 5 -- --model sonnet
for preset in codex gemini opencode; do taskboard agent add $preset --preset $preset; done
taskboard tool add mail -- sh -c 'echo "mail after $(cat "$TASKBOARD_JOB_STATE")"; echo 41 >"$TASKBOARD_JOB_STATE"'
taskboard tool add pass -- true

cat >own-keys.md <<'END'
---
id: own-keys
title: Keys of my own
status: todo
assignee: "@human"
repo: shop
retry: 3
steps: [wash, dry]
---
They have no effect.
END
git add -A
git commit -qm "Add a task by hand"
taskboard create "Find the news" --id news --assignee @echo --verify pass --label Ärger --priority 5
taskboard create "Break" --id breaks --assignee @broken
taskboard create "Daily brief" --id brief --assignee @echo --cron "0 8 * * *" --tz UTC
taskboard create "Answer mail" --id mail --type tool_job --tool-name mail --job-type inbox --every 1h --tz UTC --assignee @echo
taskboard create "Write it up" --id review --assignee @echo --blocked-by news --require-approval
taskboard create "Allow the trade" --id trade --type approval --then @echo --body "Buy 10"
taskboard create "Publish" --id publish --assignee @echo --blocked-by review
taskboard create "Some day" --id later --status backlog
taskboard create "Dropped" --id dropped
taskboard update dropped --status canceled -m "Not needed"
taskboard create "Pulled" --id pulled
export TASKBOARD_NOW=2026-11-02T08:00:30Z
taskboard scan --drain
taskboard claim pulled --as puller --json >../answers/claim.json

# Git is busy, so this comment exists only in the sidecar.
touch .git/index.lock
taskboard comment news -m "Still in the outbox"
rm .git/index.lock

for id in own-keys news breaks brief mail review trade publish later dropped pulled; do taskboard show $id --json >../answers/show-$id.json; done
taskboard runs --json | sed -E 's/,"log":"[^"]*"//g' >../answers/runs.json
git config --unset-all taskboard.program || true
cd ..
tar --owner=0 --group=0 --exclude='*.sample' -czf "$out" tasks answers
