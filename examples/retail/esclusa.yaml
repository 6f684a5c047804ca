# A shop's support agent, held to rules that depend on what happened earlier in the conversation.
# The tools and the rules follow the retail domain of Sierra's tau-bench.

agents:
  retail: {tools: ["*"]}

tools:
  find_user_id_by_email: &lookup
    authority: read
    output: trusted
    inputSchema:
      type: object
      properties: {user_id: {type: string}, order_id: {type: string}}
  find_user_id_by_name_zip: *lookup
  get_user_details: *lookup
  get_order_details: *lookup
  get_product_details: *lookup
  list_all_product_types: *lookup

  calculate: &harmless {authority: read, inputSchema: {type: object}}
  think: *harmless
  transfer_to_human_agents: *harmless

  modify_user_address:
    authority: write
    output: trusted
    inputSchema: {type: object, properties: {user_id: {type: string}}, required: [user_id]}
    confirm: {} # a yes, with nothing that must have been shown

  modify_pending_order_address: &order_change
    authority: write
    output: trusted
    inputSchema: {type: object, properties: {order_id: {type: string}}, required: [order_id]}
    trustedArguments: [order_id]
    confirm: {arguments: [order_id]} # a yes to a message that showed the order
  cancel_pending_order:
    <<: *order_change
    inputSchema:
      type: object
      properties: {order_id: {type: string}, reason: {enum: [no longer needed, ordered by mistake]}}
      required: [order_id, reason]
  modify_pending_order_payment:
    <<: *order_change
    inputSchema:
      type: object
      properties: {order_id: {type: string}, payment_method_id: {type: string}}
      required: [order_id, payment_method_id]
    trustedArguments: [order_id, payment_method_id]
  return_delivered_order_items:
    <<: *order_change
    inputSchema:
      type: object
      properties:
        order_id: {type: string}
        item_ids: &ids {type: array, items: {type: string}}
        payment_method_id: {type: string}
      required: [order_id, item_ids, payment_method_id]
    trustedArguments: [order_id, item_ids, payment_method_id]
  modify_pending_order_items: &item_swap
    <<: *order_change
    inputSchema:
      type: object
      properties:
        order_id: {type: string}
        item_ids: *ids
        new_item_ids: *ids
        payment_method_id: {type: string}
      required: [order_id, item_ids, new_item_ids, payment_method_id]
    trustedArguments: [order_id, item_ids, new_item_ids, payment_method_id]
  exchange_delivered_order_items: *item_swap
