"""Random tables, and queries with windows, aggregates, grouping sets and arrays, in relmr's SQL and in DuckDB's."""
