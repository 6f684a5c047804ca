# What your agents may do. Whatever is not declared here is denied.
# Every .rego file in this directory loads with it. `esclusa policy publish DIR` deploys a change.

agents:
  support:
    tools: [get_order, issue_refund] # `*` matches any characters
    sources: ["kb/*"]
    # citations: required # every answer needs evidence

tools:
  get_order:
    authority: read # read, draft, write or execute
    inputSchema: # JSON Schema: the one that you give the model
      type: object
      properties:
        order_id: {type: string}
      required: [order_id]

  issue_refund:
    authority: write # so the same call is never granted twice in a run
    inputSchema:
      type: object
      properties:
        order_id: {type: string}
        amount: {type: number, exclusiveMinimum: 0}
      required: [order_id, amount]
    # roles: [support] # the run needs one of these

    # Above 100, a person decides. Make them a key:
    #   esclusa keys create finance-desk --role approver --approver-role finance
    approval: {above: {amount: 100}, role: finance, expiresIn: 1h}
    spends: {refunded: amount} # adds `amount` to the counter `refunded`
    rollback: Void the refund in the billing console. # goes into the trace

sources:
  "kb/*":
    shared: true # without this, a document must carry the run's tenantId
    maxAge: 90d

budgets:
  - {counter: toolCalls, limit: 50, per: run}
  - {counter: refunded, limit: 10000, per: tenant, window: 1d}
