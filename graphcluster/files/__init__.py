"""Reading tables and graphs from files, and writing results to them."""
