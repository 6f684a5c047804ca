#!/bin/sh
# Ask, act, report. Needs ESCLUSA_URL, and an ESCLUSA_KEY pinned to a tenant and an agent.
set -eu

evaluate() { # The header makes curl's own retries safe: each repeats one transmission.
  curl -sS --fail --retry 3 "$ESCLUSA_URL/evaluate" -d "$1" \
    -H "Authorization: Bearer $ESCLUSA_KEY" \
    -H "Idempotency-Key: $(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')"
}

reply=$(evaluate '{"runId": "ticket-7", "userOrEvent": "user:42", "toolCalls": [
  {"callId": "c1", "name": "issue_refund", "arguments": {"order_id": "A-1", "amount": 80}}]}')

case $reply in
'{"runId":"ticket-7","decision":"allow",'*) echo "Refunding order A-1." ;;
*) echo "Not allowed: $reply" >&2 && exit 1 ;;
esac

evaluate '{"runId": "ticket-7", "toolResults": [{"callId": "c1", "status": "success"}]}' >/dev/null
