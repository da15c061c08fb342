"""Spiking neurons and event handling."""
