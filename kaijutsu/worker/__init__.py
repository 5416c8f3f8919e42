"""Claims jobs from the kernel and does what a database cannot: call models and run programs."""
