"""The kernel learner."""
