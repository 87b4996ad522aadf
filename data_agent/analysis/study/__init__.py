"""What an analysis studies: its columns, its groups and its metric."""
