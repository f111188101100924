"""Capability records: which family runs on which backend, with which options."""
