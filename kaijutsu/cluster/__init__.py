"""The kernel's home on this machine: the embedded Postgres, and installing the schema in any Postgres."""
