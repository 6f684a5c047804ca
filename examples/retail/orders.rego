# METADATA
# description: An order is changed only in the right status, and only in the items that it has.
package esclusa.rules.tool.orders

import data.esclusa.lib.facts

order := facts.get("order", input.call.arguments.order_id)

needed_status := "pending" if contains(input.call.name, "_pending_")

needed_status := "delivered" if contains(input.call.name, "_delivered_")

deny contains {"code": "order_not_checked", "message": "Look the order up first, to check its status."} if {
	needed_status
	not order
}

deny contains {"code": "order_status", "message": message} if {
	order.status != needed_status
	message := sprintf("The order is %q, and this needs one that is %q.", [order.status, needed_status])
}

deny contains {"code": "item_not_in_order", "message": sprintf("The order does not hold %s that many times.", [id])} if {
	some id in input.call.arguments.item_ids
	order
	count([1 | some asked in input.call.arguments.item_ids; asked == id]) > count([1 | some item in order.items; item.item_id == id])
}

deny contains {"code": "items_unpaired", "message": "Give one new item for each old one."} if {
	count(input.call.arguments.item_ids) != count(input.call.arguments.new_item_ids)
}

deny contains {"code": "same_item", "message": sprintf("%s can only be swapped for another option.", [id])} if {
	some index, id in input.call.arguments.item_ids
	input.call.arguments.new_item_ids[index] == id
}

deny contains {"code": "variant_unavailable", "message": message} if {
	some index, new_id in input.call.arguments.new_item_ids
	some item in order.items
	item.item_id == input.call.arguments.item_ids[index]
	not available(item.product_id, new_id)
	message := sprintf("Look the product %s up, and choose one of its available variants. %s is none.", [item.product_id, new_id])
}

available(product_id, item_id) if facts.get("product", product_id)[item_id]
