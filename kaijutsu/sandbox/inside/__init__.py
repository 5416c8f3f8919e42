"""What runs inside a sandbox. It imports only the standard library, and nothing outside believes what it says."""
