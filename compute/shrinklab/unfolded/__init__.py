"""One LISTA network: its forward pass, backward pass and optimiser in OpenCL, and its bounds."""
