"""The conformance kit: subclass `FamilyConformance`, and pytest runs its checks on your family."""

from voicehub_testing.conformance.checks import FamilyConformance

__all__ = ["FamilyConformance"]
