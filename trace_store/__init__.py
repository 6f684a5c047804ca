"""Tables, migrations, transactions and queries. All SQL lives here."""
