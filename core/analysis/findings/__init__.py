"""What looks wrong in a trace."""
