"""Rules that a trace must keep, as a build checks them."""
