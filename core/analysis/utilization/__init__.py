"""How much of the processors the program gets."""
