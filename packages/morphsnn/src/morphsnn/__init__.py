"""A spiking classifier for event cameras whose wiring changes per sample."""
