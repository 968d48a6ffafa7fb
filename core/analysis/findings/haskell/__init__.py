"""The findings of an eventlog. It has no stacks, so they rest on the runtime's figures and on who woke whom."""
