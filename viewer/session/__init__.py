"""What a running viewer holds: documents, jobs, settings and commands."""
