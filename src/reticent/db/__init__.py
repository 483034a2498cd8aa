"""PostgreSQL: the pool, the private server, the migrations and every query."""
