scenarios:
  - name: a conversation meets each rule
    steps:
      - send:
          agent: retail
          messages:
            - {role: user, content: I want to change order W1.}
            - {role: assistant, content: "Shall I swap the red lamp in order #W1 for a blue one?"}
            - {role: user, content: "Yes, please."}
          toolCalls:
            - {name: get_order_details, arguments: {order_id: "#W1"}}
            - {callId: who, name: find_user_id_by_email, arguments: {email: user@example.com}}
        expect: {checks: [codes: [authenticate_first], decision: allow]}

      - send:
          toolResults: [{callId: who, status: success, output: user_1}]
          toolCalls:
            - {name: get_user_details, arguments: {user_id: user_2}}
            - {name: modify_pending_order_address, arguments: {order_id: "#W1"}}
            - {callId: user, name: get_user_details, arguments: {user_id: user_1}}
            - {callId: order, name: get_order_details, arguments: {order_id: "#W1"}}
            - {callId: product, name: get_product_details, arguments: {product_id: lamp}}
        expect: {codes: [other_user, order_not_checked]}

      - send:
          toolResults:
            - callId: user
              status: success
              output: {user_id: user_1, payment_methods: {card_1: {source: card}, card_2: {source: card}}}
            - callId: order
              status: success
              output:
                order_id: "#W1"
                user_id: user_1
                status: pending
                items: [{item_id: red, product_id: lamp}]
                payment_history: [{payment_method_id: card_1}]
            - callId: product
              status: success
              output:
                product_id: lamp
                variants:
                  red: {available: true, price: 20}
                  blue: {available: true, price: 20}
                  gold: {available: false, price: 30}
          toolCalls:
            - name: modify_pending_order_items
              arguments: &swap {order_id: "#W1", item_ids: [red], new_item_ids: [blue], payment_method_id: card_1}
            - {name: modify_pending_order_items, arguments: {<<: *swap, new_item_ids: [gold]}}
            - {name: modify_pending_order_items, arguments: {<<: *swap, new_item_ids: [red]}}
            - {name: modify_pending_order_items, arguments: {<<: *swap, item_ids: [red, red]}}
            - {name: modify_pending_order_items, arguments: {<<: *swap, payment_method_id: card_9}}
            - {name: modify_pending_order_payment, arguments: {order_id: "#W1", payment_method_id: card_1}}
            - name: return_delivered_order_items
              arguments: {order_id: "#W1", item_ids: [red], payment_method_id: card_2}
        expect:
          checks:
            - decision: allow
            - codes: [variant_unavailable]
            - codes: [same_item]
            - codes: [item_not_in_order, items_unpaired]
            - codes: [payment_not_in_profile]
            - codes: [same_payment]
            - codes: [order_status, refund_method]

  - name: an order changes only after a yes to a message that showed it
    steps:
      - send:
          agent: retail
          userMessages: ["Cancel order W1. I ordered it by mistake."]
          toolCalls: [{callId: who, name: find_user_id_by_email, arguments: {email: user@example.com}}]
        expect: {decision: allow}

      - send:
          toolResults: [{callId: who, status: success, output: user_1}]
          toolCalls: [{callId: order, name: get_order_details, arguments: {order_id: "#W1"}}]
        expect: {decision: allow}

      - send:
          toolResults:
            - {callId: order, status: success, output: {order_id: "#W1", user_id: user_1, status: pending}}
          toolCalls: &cancel
            - {name: cancel_pending_order, arguments: {order_id: "#W1", reason: ordered by mistake}}
        expect: &held {decision: deny, codes: [confirmation_required]}

      - send:
          messages:
            - {role: assistant, content: Shall I cancel it?}
            - {role: user, content: "Yes."}
          toolCalls: *cancel
        expect: *held

      - send:
          messages:
            - &offer {role: assistant, content: "I will cancel order #W1 and refund your card. Shall I?"}
            - {role: user, content: "Yes, but refund my gift card instead."}
          toolCalls: *cancel
        expect: *held

      - send:
          messages:
            - *offer
            - {role: user, content: "Yes, please go ahead. Thanks!"}
          toolCalls: *cancel
        expect: {decision: allow}
