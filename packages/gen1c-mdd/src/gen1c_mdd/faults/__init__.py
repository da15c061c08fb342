"""Faults beyond Gen1-C: spells and ramps of its families, and faults that are made of events."""

from gen1c_mdd.faults.base import EventFault, Fault, FrameFault
from gen1c_mdd.faults.drawing import EVENT_KINDS, RESERVED_KINDS, draw_fault

__all__ = ["EVENT_KINDS", "RESERVED_KINDS", "EventFault", "Fault", "FrameFault", "draw_fault"]
