"""The conv stepper."""
