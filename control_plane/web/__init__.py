"""What every route is built from: keys, bodies and problem documents."""
