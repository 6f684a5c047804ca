def test_the_audit_log_says_who_changed_what_and_why(api, run):
    operator = api.with_key("admin", "on-call", tenantId=api.tenant)
    operator.switch("tool", "shell", reason="Misuse.")
    operator.ok("DELETE", "/admin/kill-switches/tool/shell", reason="Mended.")
    run.step()
    run.close()

    entries, cursor = [], ""
    while cursor is not None:
        page = operator.get("/admin/audit", limit=3, cursor=cursor)
        entries, cursor = entries + page["items"], page["nextCursor"]

    assert [(e["type"], e["by"], e["reason"]) for e in entries] == [
        ("run.closed", "admin", "Gave up."),
        ("switch.lifted", "on-call", "Mended."),
        ("switch.set", "on-call", "Misuse."),
        ("key.created", "admin", ""),
    ]
    [only] = api.items("/admin/audit", by="on-call", type="switch.set")
    assert only["what"]["switch"]["name"] == "shell"
