"""The form that is generated from a model's inputs and parameters."""
