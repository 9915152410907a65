"""The long sweep of flipped bits. test_damage.py has a short one."""

from flipped_bits import FlippedBits


class Sweep(FlippedBits):
    def test_each_layout(self):
        self.sweep(300)
