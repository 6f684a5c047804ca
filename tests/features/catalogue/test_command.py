def test_agents_are_listed_and_narrowed(esclusa):
    assert "researcher" in esclusa("agents", "--tenant", "nobody")
    assert "No agents." in esclusa("agents", "--agent", "support", "--role", "support")
