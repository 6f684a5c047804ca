"""The path of a decision. Read `routes`, `evaluate`, `cycle`, `prepare`, `judge`, `ruling`."""
