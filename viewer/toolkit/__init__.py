"""What features are made of: their `Context`, and widgets that are tied to it."""
