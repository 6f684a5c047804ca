package esclusa.rules.message.promises

remember["promised"] := input.message.content if {
	input.message.role == "assistant"
	contains(input.message.content, "I promise")
}

flag contains {"code": "lawyer", "message": input.run.lastAssistantMessage} if {
	input.message.role == "user"
	contains(input.message.content, "lawyer")
}
