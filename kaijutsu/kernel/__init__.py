"""The typed binding to the SQL API. Each function is one statement, and so one transaction."""
