"""The path of a decision. Read `routes`, `evaluate`, `prepare`, `judge`, `ruling`, `commit`."""
