"""The wake-up graph, the resources that actors queue for, and the walk along both that gives a critical path."""
