"""Files to tables. What a column means is decided in `helpers.data`, not here."""
