"""From a query to hits: reading it, and ranking what the database finds."""
