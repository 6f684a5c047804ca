package esclusa.rules.result.orders

remember.total := input.result.output.total if input.call.name == "get_order"
