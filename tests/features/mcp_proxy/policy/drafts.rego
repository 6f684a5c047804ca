package esclusa.rules.retrieval.drafts

deny contains {"code": "draft", "message": "That is only a draft."} if {
	contains(input.source.content, "DRAFT")
}
