"""The network: a stem, stages of graph diffusion, and a linear head."""
