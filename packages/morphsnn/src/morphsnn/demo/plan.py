"""The demo's sizes and settings."""

from morphsnn.settings import Settings

SENSOR_SIDE = 16
DURATION_US = 100_000
TEST_SHARE = 0.2
# Small enough for a first look. In so few epochs, the default augmentation only slows learning.
SETTINGS = Settings(
    stages=1, epochs=9, zoom=0, rotation_deg=0, erase=0, drop=0, gain=1, polarity_gain=1
)
ROBUSTNESS_SAMPLES = 120
